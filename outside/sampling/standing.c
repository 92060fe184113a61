#include "outside/sampling/standing.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "outside/process/now.h"
#include "outside/process/trial.h"

enum {
    PUNCTUAL_NS = 50000,
    SWITCH_NS = 5000, // from one thread's last moment to the next one's first
    SHORTEST_SLICE_NS = 100000,
    REPORT_BYTES = 512, // the start of a thread's `sched`
};

// Since Linux 6.12, a thread with a shorter slice takes the CPU from the others.
static int shorten_slice(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        uint32_t nice, priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return errno;
    attributes.slice_ns = SHORTEST_SLICE_NS;
    return syscall(SYS_sched_setattr, 0, &attributes, 0) == 0 ? 0 : errno;
}

void standing_ask_for_priority(void) {
    prctl(PR_SET_TIMERSLACK, 1);
    if (trial_of(shorten_slice) == 0)
        shorten_slice();
}

// The first line has the thread's name, which may hold anything in its 15 bytes.
static const char *value_of(const char *report, const char *name) {
    const char *line = strstr(report + THREAD_NAME_BYTES, name);
    const char *colon = line ? strchr(line, ':') : NULL;
    return colon ? colon + 1 : NULL;
}

// When the scheduler last counted the thread's time. It is in milliseconds, with six decimals.
static uint64_t last_counted_ns(const char *report) {
    const char *value = value_of(report, "\nse.exec_start");
    char *point;
    uint64_t milliseconds = value ? strtoull(value, &point, 10) : 0;
    return value && *point == '.' ? milliseconds * MILLISECOND_NS + strtoull(point + 1, NULL, 10)
                                  : 0;
}

void standing_note_waking(struct waking *waking, uint64_t due_ns) {
    char report[REPORT_BYTES];
    uint64_t now_ns = monotonic_ns();
    bool is_read = now_ns - waking->asked_ns < SECOND_NS &&
                   proc_read(report, sizeof report, "%s/sched", PROC_SELF.live_thread);
    *waking = (struct waking){now_ns, is_read ? last_counted_ns(report) : 0,
                              now_ns - due_ns <= PUNCTUAL_NS, waking->asked_ns};
}

// A thread is on a CPU when it has had one more turn than it has ended.
enum standing standing_of(const struct threads *threads, struct thread *thread,
                          struct waking *waking) {
    char report[REPORT_BYTES] = "";
    waking->asked_ns = waking->at_ns;
    thread_read_file(threads, thread, THREAD_SCHED, report, sizeof report);
    const char *switches = value_of(report, "\nnr_switches");
    if (!switches || !thread->turns || thread->turns > strtoull(switches, NULL, 10))
        return STANDING_RUNNING;
    if (!waking->scheduler_ns || waking->scheduler_ns - last_counted_ns(report) > SWITCH_NS)
        return STANDING_QUEUED;
    return waking->is_punctual ? STANDING_RUNNING : STANDING_GAVE_WAY;
}
