#include "outside/process/trial.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/proc.h"

// A filter may hand a call to a supervisor, which need not answer.
enum { PATIENCE_SECONDS = 1 };

static int try_in_child(int (*call)(void)) {
    sigset_t alarm_signal;
    sigemptyset(&alarm_signal);
    sigaddset(&alarm_signal, SIGALRM);
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || // its death must leave no core file
        signal(SIGALRM, SIG_DFL) == SIG_ERR || sigprocmask(SIG_UNBLOCK, &alarm_signal, NULL) != 0)
        return errno;
    alarm(PATIENCE_SECONDS);
    return call();
}

int trial_of(int (*call)(void)) {
    uint64_t mode = 0, tracer = 0;
    if (!proc_status_number(PROC_SELF.process, "Seccomp", 10, &mode) || mode == 0)
        return 0;
    // A sandbox that traces its processes may end them all for the call of one.
    if (proc_status_number(PROC_SELF.process, "TracerPid", 10, &tracer) && tracer != 0)
        return EPERM;
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(try_in_child(call));
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

int trial_once(_Atomic int *answer, int (*call)(void)) {
    if (*answer == UNTRIED)
        *answer = trial_of(call);
    return *answer;
}
