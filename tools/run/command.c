#include "run/command.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "outside/process/now.h"
#include "run/command_start.h"
#include "run/witness.h"

enum { STATUS_SIGNALLED = 128 };

static void suffer(int number) {
    sigset_t only, mask;
    struct sigaction action;
    sigemptyset(&only);
    sigaddset(&only, number);
    bool is_changed = sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &action) == 0;
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, &mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (is_changed)
        sigaction(number, &action, NULL);
}

static void forward(const siginfo_t *signal, pid_t child, const struct witness *witness) {
    bool has_arrived = witness_has_seen(witness, signal->si_signo) && getpgid(child) == getpgrp();
    if (has_arrived || (signal->si_code <= 0 && signal->si_pid == child))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(child, signal->si_signo, signal->si_value);
    else
        kill(child, signal->si_signo);
}

static bool asks_to_end(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

// Returns when the command has ended, and leaves it a zombie.
static void supervise(const struct command_process *command, const struct witness *witness,
                      const struct recorder_process *recorder, const struct outside_order *order,
                      struct toggle *toggle, bool *is_interrupted) {
    pid_t child = command->pid;
    bool is_asked_to_stop = false, is_stopped = false;
    for (;;) {
        siginfo_t signal, news;
        int number = command_process_await_signal(command, &signal);
        *is_interrupted |= asks_to_end(number);
        if (number == SIGTSTP || number == SIGCONT)
            is_asked_to_stop = number == SIGTSTP;
        bool is_only_ours = number > 0 && number == toggle->number &&
                            !toggle_spread(toggle, order, child, recorder);
        if (number > 0 && !is_only_ours && number != SIGCHLD && number != SIGCONT)
            forward(&signal, child, witness);
        if (command_process_has_news(command, WEXITED | WNOWAIT, &news) &&
            news.si_code != CLD_TRAPPED)
            return;
        while (command_process_has_news(command, WSTOPPED | WCONTINUED, &news)) {
            is_stopped = news.si_code != CLD_CONTINUED;
            // The shell watches prof-run. A bare SIGSTOP is a tool's, which resumes the command
            // alone.
            if (is_stopped && (news.si_status != SIGSTOP || is_asked_to_stop))
                suffer(SIGTSTP);
        }
        if (number == SIGCONT && is_stopped)
            kill(child, SIGCONT);
    }
}

struct child_end command_run(char *const *words, struct outside_order order, struct toggle *toggle,
                             bool *is_interrupted) {
    // Each run starts from what prof-run itself was given.
    static struct signal_state inherited;
    static bool has_run;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, has_run ? NULL : &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
              has_run ? NULL : &inherited.on_child);
    has_run = true;

    struct recorder_process recorder;
    struct command_process command = command_start(words, order, &inherited, &recorder);
    struct witness witness;
    witness_init(&witness);
    supervise(&command, &witness, &recorder, &order, toggle, is_interrupted);
    struct child_end end = {.pid = command.pid, .seen_ns = monotonic_ns()};
    witness_deinit(&witness);
    // Only the zombie tells the recorder how much of its last time was its children's.
    recorder_process_await(&recorder);
    command_process_reap(&command, &end);
    recorder_process_reap(&recorder);

    // What is pending was meant for the command. A later Ctrl-C ends prof-run.
    for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0, 0})) > 0;)
        *is_interrupted |= asks_to_end(number);
    sigset_t mask = inherited.mask;
    sigaddset(&mask, SIGPIPE);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return end;
}

void command_pass_on_status(int status) {
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    prctl(PR_SET_DUMPABLE, 0); // the core file is the command's
    suffer(WTERMSIG(status));
    exit(STATUS_SIGNALLED + WTERMSIG(status));
}
