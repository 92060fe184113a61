#include "channel/clocks.h"

#include <sys/resource.h>

// The kernel looks at CPU timers only on its tick, so anything this short fires on every tick.
enum { TIMER_INTERVAL_NS = 10 * 1000 };

bool clocks_are_wanted(const struct channel *shared, const struct slot *slot) {
    return atomic_load(&shared->is_sampling) && atomic_load(&slot->state) == SLOT_LIVE &&
           !atomic_load(&slot->refuses_ticks);
}

// Each timer counts as a pending signal, and the host needs its share of those.
static bool may_have_timers(uint32_t count) {
    struct rlimit64 limit = {0, 0};
    return SYS(prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit) != 0 || count <= limit.rlim_cur / 4;
}

static bool create_timer(struct channel *shared, pid_t tid, int *timer) {
    struct sigevent event;
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event.sigev_value.sival_ptr = shared;
    event._sigev_un._tid = tid;
    if (may_have_timers(atomic_fetch_add(&shared->timer_count, 1) + 1) &&
        SYS(timer_create, sys_thread_clock(tid, CPU_EXACT), &event, timer) == 0)
        return true;
    atomic_fetch_sub(&shared->timer_count, 1);
    return false;
}

static void delete_timer(struct channel *shared, int timer) {
    SYS(timer_delete, timer);
    atomic_fetch_sub(&shared->timer_count, 1);
}

void clocks_start_timer(struct channel *shared, struct slot *slot) {
    if (!clocks_are_wanted(shared, slot) || atomic_load(&slot->timer))
        return;
    int timer = 0, none = 0;
    if (!create_timer(shared, atomic_load(&slot->tid), &timer)) {
        atomic_fetch_add(&shared->unsampled_thread_count, 1);
        atomic_store(&slot->wants_perf, true);
        channel_wake_worker(shared, WORKER_NAPPING);
        return;
    }
    atomic_fetch_add(&slot->clock_epoch, 1);
    static const struct itimerspec every_tick = {{0, TIMER_INTERVAL_NS}, {0, TIMER_INTERVAL_NS}};
    SYS(timer_settime, timer, 0, &every_tick, NULL);
    if (!atomic_compare_exchange_strong(&slot->timer, &none, timer + 1))
        delete_timer(shared, timer);
    if (!clocks_are_wanted(shared, slot))
        clocks_stop(shared, slot);
}

void clocks_adopt_perf_event(struct channel *shared, struct slot *slot, void *page,
                             uint32_t period_ns) {
    atomic_fetch_add(&shared->perf_event_count, 1);
    atomic_store(&slot->perf_period_ns, period_ns);
    atomic_store(&slot->perf_page, page);
    if (!clocks_are_wanted(shared, slot))
        clocks_stop(shared, slot);
}

void clocks_stop(struct channel *shared, struct slot *slot) {
    int timer = atomic_exchange(&slot->timer, 0);
    if (timer)
        delete_timer(shared, timer - 1);
    void *page = atomic_exchange(&slot->perf_page, NULL);
    if (page) {
        SYS(munmap, page, shared->page_bytes);
        atomic_store(&slot->perf_period_ns, 0);
        atomic_fetch_sub(&shared->perf_event_count, 1);
    }
}

void clocks_start_all(struct channel *shared) {
    atomic_store(&shared->is_sampling, true);
    FOR_EACH_SLOT(slot, &shared->slots)
    clocks_start_timer(shared, slot);
}

void clocks_stop_all(struct channel *shared) {
    atomic_store(&shared->is_sampling, false);
    FOR_EACH_SLOT(slot, &shared->slots)
    clocks_stop(shared, slot);
}

enum tick clocks_identify(const struct channel *shared, const siginfo_t *signal) {
    if (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == shared)
        return TICK_TIMER;
    if (signal->si_code == POLL_IN && signal->si_fd == PERF_TICK_DESCRIPTOR)
        return TICK_PERF;
    return TICK_NONE;
}
