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
#include "base/text.h"
#include "common/proc.h"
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

// While a thread is in sigwait, the signals that it waits for show as unblocked.
static bool is_waiting_for_signals(const char *folder) {
    char function[64];
    return proc_read(function, sizeof function, "%s/wchan", folder) &&
           strstr(function, "sigtimedwait");
}

// False where /proc does not say.
static bool is_unprepared(pid_t child, int number) {
    const char *folder = text_format("/proc/%d", (int)child);
    return !proc_status_has_signal(folder, "SigCgt", number, true) &&
           !proc_status_has_signal(folder, "SigBlk", number, true) &&
           !is_waiting_for_signals(folder);
}

static void forward(const siginfo_t *signal, pid_t child, const struct witness *witness,
                    int toggle) {
    bool has_arrived = witness_has_seen(witness, signal->si_signo) && getpgid(child) == getpgrp();
    if (has_arrived || (signal->si_code <= 0 && signal->si_pid == child))
        return;
    if (signal->si_signo == toggle && is_unprepared(child, toggle))
        say("the toggle signal was not passed on, since the command has no handler for it; "
            "send it to a process that is being profiled");
    else if (signal->si_code == SI_QUEUE)
        sigqueue(child, signal->si_signo, signal->si_value);
    else
        kill(child, signal->si_signo);
}

static bool asks_to_end(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static struct child_end end_of(pid_t child, int status, const struct rusage *usage) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (struct child_end){child, status, usage_cpu_ns(usage),
                              (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
}

static struct child_end supervise(pid_t child, const sigset_t *blocked,
                                  const struct witness *witness,
                                  const struct recorder_process *recorder, bool is_outside,
                                  int toggle, bool *is_interrupted) {
    bool is_asked_to_stop = false, is_stopped = false;
    for (;;) {
        siginfo_t signal;
        int number = sigwaitinfo(blocked, &signal), status;
        *is_interrupted |= asks_to_end(number);
        if (number == SIGTSTP || number == SIGCONT)
            is_asked_to_stop = number == SIGTSTP;
        if (number == toggle)
            recorder_process_toggle(recorder);
        bool is_only_ours = number == toggle && is_outside;
        if (number == SIGCONT && is_stopped)
            kill(child, SIGCONT);
        else if (number > 0 && !is_only_ours && number != SIGCHLD && number != SIGCONT)
            forward(&signal, child, witness, toggle);
        struct rusage usage;
        while (wait4(child, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) == child) {
            if (WIFEXITED(status) || WIFSIGNALED(status))
                return end_of(child, status, &usage);
            is_stopped = WIFSTOPPED(status);
            // The shell watches prof-run. A bare SIGSTOP is a tool's, which resumes the command
            // alone.
            if (is_stopped && (WSTOPSIG(status) != SIGSTOP || is_asked_to_stop))
                suffer(SIGTSTP);
        }
    }
}

struct child_end command_run(char *const *words, struct outside_order order, int toggle,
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
    struct child_end end =
        supervise(child, &all, &witness, &recorder, order.awaits_exec, toggle, is_interrupted);
    witness_deinit(&witness);
    recorder_process_finish(&recorder);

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
