#include "run/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/message.h"
#include "outside/process/now.h"
#include "run/recorder_process.h"
#include "run/witness.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

static void restore_signals(const struct signal_state *state) {
    sigaction(SIGCHLD, &state->on_child, NULL);
    sigprocmask(SIG_SETMASK, &state->mask, NULL);
}

static pid_t start(char *const *words, struct outside_order order,
                   const struct signal_state *inherited, struct recorder_process *recorder) {
    int errors[2], error = 0;
    pid_t parent = getpid(),
          child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, errors) == 0 ? fork() : -1;
    if (child < 0)
        fail("cannot start %s: %s", words[0], strerror(errno));
    if (child == 0) {
        // The one signal that cannot be passed on.
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            raise(SIGKILL);
        if (order.awaits_exec) {
            close(errors[0]);
            prctl(PR_SET_PTRACER, parent); // for Yama, which then admits the recorder
            recv(errors[1], &(char){0}, 1, 0);
        }
        restore_signals(inherited);
        execvpe(words[0], words, order.environment);
        error = errno;
        _exit(write(errors[1], &error, sizeof error) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
    }
    close(errors[1]);
    order.pids = &child;
    order.pid_count = 1;
    recorder_process_start(recorder, order, errors[0]);
    if (order.awaits_exec)
        send(errors[0], "", 1, MSG_NOSIGNAL);
    if (read(errors[0], &error, sizeof error) > 0) {
        bool is_missing = error == ENOENT && access(words[0], F_OK) != 0;
        if (error != ENOENT || is_missing)
            say("cannot run %s: %s", words[0], strerror(error));
        else if (strchr(words[0], '/'))
            say("cannot run %s: its interpreter or dynamic loader is missing", words[0]);
        else
            say("cannot run %s: it is not on PATH; write ./%s", words[0], words[0]);
        _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
    }
    close(errors[0]);
    return child;
}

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

static bool has_news(pid_t child, int kinds, siginfo_t *news) {
    news->si_pid = 0;
    return waitid(P_PID, (id_t)child, news, kinds | WNOHANG) == 0 && news->si_pid == child;
}

// Returns when the command has ended, and leaves it a zombie.
static void supervise(pid_t child, const sigset_t *blocked, const struct witness *witness,
                      const struct recorder_process *recorder, const struct outside_order *order,
                      struct toggle *toggle, bool *is_interrupted) {
    bool is_asked_to_stop = false, is_stopped = false;
    for (;;) {
        siginfo_t signal, news;
        int number = sigwaitinfo(blocked, &signal);
        *is_interrupted |= asks_to_end(number);
        if (number == SIGTSTP || number == SIGCONT)
            is_asked_to_stop = number == SIGTSTP;
        bool is_only_ours =
            number == toggle->number && !toggle_spread(toggle, order, child, recorder);
        if (number == SIGCONT && is_stopped)
            kill(child, SIGCONT);
        else if (number > 0 && !is_only_ours && number != SIGCHLD && number != SIGCONT)
            forward(&signal, child, witness);
        if (has_news(child, WEXITED | WNOWAIT, &news) && news.si_code != CLD_TRAPPED)
            return;
        while (has_news(child, WSTOPPED | WCONTINUED, &news)) {
            is_stopped = news.si_code != CLD_CONTINUED;
            // The shell watches prof-run. A bare SIGSTOP is a tool's, which resumes the command
            // alone.
            if (is_stopped && (news.si_status != SIGSTOP || is_asked_to_stop))
                suffer(SIGTSTP);
        }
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
    pid_t child = start(words, order, &inherited, &recorder);
    struct witness witness;
    witness_init(&witness);
    supervise(child, &all, &witness, &recorder, &order, toggle, is_interrupted);
    struct child_end end = {.pid = child, .seen_ns = monotonic_ns()};
    witness_deinit(&witness);
    // Only the zombie tells the recorder how much of its last time was its children's.
    recorder_process_finish(&recorder);
    struct rusage usage = {0};
    wait4(child, &end.status, 0, &usage);
    end.cpu_ns = usage_cpu_ns(&usage);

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
