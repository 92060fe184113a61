#include "outside/sampling/vantage.h"

#include <errno.h>
#include <sched.h>

#include "outside/process/trial.h"

enum {
    // However little of a CPU a thread uses, it is met about once for each period of its time.
    // Missing it for so many happens by chance in at most 2 cases of 100.
    MISSED_PERIODS = 4,
    MOST_CPUS = 8192,
    SET_COUNT = MOST_CPUS / CPU_SETSIZE,
};

bool vantage_misses(struct thread *thread, uint64_t period_ns) {
    if (thread->cpu_ns - thread->stops.met_cpu_ns < MISSED_PERIODS * period_ns)
        return false;
    vantage_note_meeting(thread);
    return true;
}

static int stay(void) {
    cpu_set_t allowed[SET_COUNT];
    return sched_getcpu() >= 0 && sched_getaffinity(0, sizeof allowed, allowed) == 0 &&
                   sched_setaffinity(0, sizeof allowed, allowed) == 0
               ? 0
               : errno;
}

bool vantage_may_change(void) { return trial_of(stay) == 0; }

void vantage_change(void) {
    cpu_set_t allowed[SET_COUNT];
    size_t here = (size_t)sched_getcpu();
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;
    CPU_CLR_S(here, sizeof allowed, allowed);
    if (sched_setaffinity(0, sizeof allowed, allowed) != 0) // as when no other is left
        return;
    CPU_SET_S(here, sizeof allowed, allowed);
    sched_setaffinity(0, sizeof allowed, allowed);
}
