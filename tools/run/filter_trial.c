#include "run/filter_trial.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/proc.h"

// A filter may hand a call to a supervisor, which need not answer.
enum { PATIENCE_SECONDS = 1 };

// Too small a size spares the kernel making an event.
static bool make_perf_calls(void) {
    sigset_t none;
    sigemptyset(&none);
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || // this child's death must leave no core file
        signal(SIGALRM, SIG_DFL) == SIG_ERR || sigprocmask(SIG_SETMASK, &none, NULL) != 0)
        return false;
    alarm(PATIENCE_SECONDS);
    syscall(SYS_perf_event_open, &(struct perf_event_attr){.size = 1}, gettid(), -1, -1, 0);
    (void)mmap(NULL, 1, PROT_READ, MAP_SHARED, -1, 0);
    ioctl(-1, PERF_EVENT_IOC_SET_OUTPUT, -1);
    return true;
}

// Filters tend to forbid pipes, and a child's status is lost while SIGCHLD is ignored. So the
// answer comes through memory.
static bool survives_perf_calls(void) {
    bool *answer = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return false;
    pid_t child = fork();
    if (child == 0) {
        *answer = make_perf_calls();
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    bool has_survived = *answer;
    munmap(answer, 1);
    return has_survived;
}

uint64_t filter_trial_run(void) {
    // A sandbox that traces its processes may end them all for the call of one.
    uint64_t count, tracer;
    bool may_try = proc_status_number(PROC_SELF.process, "Seccomp_filters", 10, &count) &&
                   count > 0 && proc_status_number(PROC_SELF.process, "TracerPid", 10, &tracer) &&
                   tracer == 0;
    return may_try && survives_perf_calls() ? count : 0;
}
