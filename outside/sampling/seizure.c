#include "outside/sampling/seizure.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

// The handler runs only within seizure_make, and on its thread.
static const pid_t *volatile watched;
static volatile size_t watched_count;
static volatile sig_atomic_t has_taken_signal;

// A stop would be reported too, and must be left as it is.
static void bury_ended(int number) {
    int error = errno;
    for (size_t i = 0; i < watched_count; i++) {
        siginfo_t news = {.si_pid = 0};
        if (waitid(P_PID, (id_t)watched[i], &news, WNOWAIT | OUR_ENDS) == 0 && news.si_pid != 0 &&
            news.si_code != CLD_TRAPPED)
            waitid(P_PID, (id_t)watched[i], &news, OUR_ENDS);
    }
    has_taken_signal = number;
    errno = error;
}

static bool seize(pid_t tid) {
    return ptrace(PTRACE_SEIZE, tid, NULL, (void *)(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)) ==
           0;
}

bool seizure_make(pid_t tid, const pid_t *others, size_t count) {
    if (count == 0)
        return seize(tid);
    static sigset_t child_signal;
    if (!sigismember(&child_signal, SIGCHLD)) {
        sigaddset(&child_signal, SIGCHLD);
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = bury_ended}, NULL);
    }
    watched = others;
    watched_count = count;
    has_taken_signal = 0;
    pthread_sigmask(SIG_UNBLOCK, &child_signal, NULL);
    bool is_seized = seize(tid);
    pthread_sigmask(SIG_BLOCK, &child_signal, NULL);
    watched = NULL;
    watched_count = 0;
    if (has_taken_signal)
        raise(SIGCHLD);
    return is_seized;
}
