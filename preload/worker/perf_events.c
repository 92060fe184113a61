#include "worker/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel/clocks.h"
#include "common/hash.h"
#include "common/message.h"
#include "worker/own_filters.h"

// Each event holds a mapping and a page of locked memory, and the host needs its share of both. The
// kernel lets every user lock a few pages for perf events, whatever the limit is.
static uint64_t most_events(const struct sampling *sampling) {
    enum { EVENTS_BEYOND_LIMIT = 128, MOST_EVENTS = 4096 };
    struct rlimit64 limit = {0, 0};
    SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    return MIN(EVENTS_BEYOND_LIMIT + limit.rlim_cur / 2 / sampling->page_bytes, MOST_EVENTS);
}

// The kernel delivers an event's signal only while its maker could still signal the thread: as
// root, or as the thread's real user.
void perf_events_check_owner(struct perf_events *perf) {
    struct sampling *sampling = perf->channel->sampling;
    if (perf->owner_euid == 0 || getuid() == perf->owner_uid || getuid() == perf->owner_euid)
        return;
    perf->owner_euid = 0;
    FOR_EACH_SLOT(slot, &sampling->slots)
        if (atomic_load(&slot->perf_page))
            clocks_renew(sampling, slot);
    sampling_wake_worker(sampling, WORKER_NAPPING);
}

// NULL when perf events may be tried. The user can vouch for a filter that we do not know.
static const char *objection_of_filters(const struct channel *channel) {
    if (atomic_load(&channel->host->avoided_calls) & AVOID_PERF)
        return "a seccomp filter could kill the program for using them";
    if (channel->recording->settings.clock == CLOCK_CHOICE_PERF ||
        are_all_filters_known(channel->host))
        return NULL;
    return "they are not tried under a seccomp filter that might kill the program; set "
           "PROFILE_CLOCK=perf if it allows perf_event_open";
}

void perf_events_check_policy(struct perf_events *perf) {
    struct recording *recording = perf->channel->recording;
    perf_events_check_owner(perf);
    perf->refusal = is_under_filter() ? objection_of_filters(perf->channel) : NULL;
    cpu_set_t cpus;
    if (!perf->refusal && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        atomic_store(&perf->channel->sampling->cpu_count, (uint32_t)CPU_COUNT(&cpus));
    atomic_store(&recording->perf_is_off, recording->settings.clock == CLOCK_CHOICE_TIMER);
}

// Between 1.2% and 2.8% off the round figure, so that it cannot fall in step with paced work.
static uint32_t offset_period_ns(const struct slot *slot, uint64_t hz) {
    uint64_t period_ns = SECOND_NS / hz;
    uint64_t random = hash_number(slot->facts.start_ns, (uint64_t)atomic_load(&slot->facts.tid));
    uint64_t offset_ns = period_ns * (12000 + (random >> 8) % 16000) / 1000000;
    return (uint32_t)(random & 1 ? period_ns + offset_ns : period_ns - offset_ns);
}

// For a call on an event that has just failed. Its thread may have ended.
static void note_failure(struct perf_events *perf) {
    if (errno != ESRCH && is_under_filter())
        perf->refusal = "a seccomp filter refused a call that sets them up";
}

// Makes a disabled event raise SIGPROF on its thread, and maps the page that keeps it alive.
static void *connect_event(struct perf_events *perf, int event, pid_t tid, size_t page_bytes) {
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    bool is_connected = dup3(event, PERF_TICK_DESCRIPTOR, 0) == PERF_TICK_DESCRIPTOR &&
                        fcntl(PERF_TICK_DESCRIPTOR, F_SETOWN_EX, &owner) == 0 &&
                        fcntl(PERF_TICK_DESCRIPTOR, F_SETSIG, SIGPROF) == 0 &&
                        fcntl(PERF_TICK_DESCRIPTOR, F_SETFL, O_ASYNC) == 0;
    if (!is_connected)
        note_failure(perf);
    dup3(STDERR_FILENO, PERF_TICK_DESCRIPTOR, 0);
    // Had the thread ended, its id might by now be that of another process, which SIGPROF kills.
    if (!is_connected || sys_clock_ns(sys_thread_clock(tid, CPU_EXACT)) == 0)
        return NULL;
    void *page = mmap(NULL, page_bytes, PROT_READ, MAP_SHARED, event, 0);
    return page == MAP_FAILED ? NULL : page;
}

static void give_up(struct perf_events *perf, struct recorder *recorder) {
    struct recording *recording = perf->channel->recording;
    atomic_store(&recording->perf_is_off, true);
    if (perf->is_refusal_logged)
        return;
    perf->is_refusal_logged = true;
    char text[MESSAGE_BYTES];
    snprintf(text, sizeof text, "no perf events: %s", perf->refusal);
    recorder_add_notice(recorder, LOG_NOTICE_PERF_REFUSED, text);
    if (recording->settings.clock == CLOCK_CHOICE_PERF && recording->role.has_new_settings)
        messages_tell(perf->channel->messages, "%s; sampling by the timer alone", text);
    else
        CHANNEL_TRACE(perf->channel, "%s", text);
}

static int open_event(struct perf_events *perf, pid_t tid, uint32_t period_ns) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .disabled = 1,
        .exclude_kernel = 1, // a tick in a system call would make it fail with EINTR
        .exclude_hv = 1,
    };
    int event = (int)SYS(perf_event_open, &attributes, tid, -1, -1, 0);
    if (event == -EACCES || event == -EPERM)
        perf->refusal =
            "the kernel refused them; `sysctl kernel.perf_event_paranoid=2` allows them, "
            "unless a container forbids it";
    else if (event < 0 && event != -ESRCH && event != -EMFILE && event != -ENOMEM)
        perf->refusal = is_under_filter() ? "a seccomp filter refused them, or this kernel has none"
                                          : "this kernel has none";
    return event;
}

static void add(struct perf_events *perf, struct recorder *recorder, struct slot *slot) {
    struct sampling *sampling = perf->channel->sampling;
    const struct recording *recording = perf->channel->recording;
    if (atomic_load(&recording->perf_is_off) || atomic_load(&slot->perf_page) ||
        atomic_load(&sampling->counts.perf_events) >= most_events(sampling) ||
        !clocks_are_wanted(sampling, slot))
        return;
    pid_t tid = atomic_load(&slot->facts.tid);
    uint32_t period_ns = offset_period_ns(slot, recording->settings.hz);
    int event = perf->refusal ? -1 : open_event(perf, tid, period_ns);
    if (perf->refusal)
        give_up(perf, recorder);
    if (event < 0)
        return;
    void *page = connect_event(perf, event, tid, sampling->page_bytes);
    bool is_wanted = page && clocks_are_wanted(sampling, slot);
    if (is_wanted && ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0) {
        close(event); // first, so that unmapping the page is what ends the event
        clocks_adopt_perf_event(sampling, slot, page, period_ns);
        if (geteuid() != 0) {
            perf->owner_uid = getuid();
            perf->owner_euid = geteuid();
        }
        CHANNEL_TRACE(perf->channel, "thread %d has a perf event, every %u ns", (int)tid,
                      period_ns);
        return;
    }
    if (is_wanted)
        note_failure(perf);
    if (page)
        munmap(page, sampling->page_bytes);
    close(event);
    if (perf->refusal)
        give_up(perf, recorder);
}

void perf_events_add_wanted(struct perf_events *perf, struct recorder *recorder) {
    FOR_EACH_SLOT(slot, &perf->channel->sampling->slots) {
        if (atomic_load(&slot->state) != SLOT_LIVE || !atomic_load(&slot->wants_perf))
            continue;
        uint32_t epoch = atomic_load(&slot->clock_epoch) + 1;
        if (slot->notes.perf_tried_epoch == epoch)
            continue;
        add(perf, recorder, slot);
        atomic_store(&slot->is_denied_perf, !atomic_load(&slot->perf_page) &&
                                                clocks_are_wanted(perf->channel->sampling, slot));
        slot->notes.perf_tried_epoch = epoch;
    }
}
