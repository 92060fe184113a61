#include "worker/loop.h"

#include <sys/param.h>
#include <sys/prctl.h>

#include "channel/now.h"
#include "common/memcheck.h"
#include "worker/control.h"
#include "worker/frame_rules.h"
#include "worker/log/delivery.h"
#include "worker/requests.h"
#include "worker/streams.h"
#include "worker/timer_clock.h"
#include "worker/unhooked_calls.h"

// A crash loses what was sampled since the last flush. Waking up with cold caches and writing is
// most of what the worker costs.
#define FLUSH_INTERVAL_NS (96 * MILLISECOND_NS)

// A young process flushes as often as it takes to lose no more than half of its life, so that even
// one that crashes at once is in the log.
#define FIRST_FLUSH_NS (8 * MILLISECOND_NS)

// Go exits without notice, so that even a normal end loses a flush. That is held to this fraction
// of its life, at the price of some 70 more flushes in its first three seconds.
enum { GO_LIFE_PER_FLUSH = 32 };

// Samples lack an interpreter's frames until a round has found it. So a dlopen is followed by a few
// more rounds, with gaps that double.
#define FIRST_LOOK_GAP_NS (4 * MILLISECOND_NS)
#define LAST_LOOK_GAP_NS (32 * MILLISECOND_NS)

// With nothing to do, the worker only checks that it is not the last thread.
#define IDLE_NS (500 * MILLISECOND_NS)

// An exec that takes longer has failed, and a signal handler has jumped out of our hook.
#define EXEC_PATIENCE_NS (2 * SECOND_NS)

// Time for a fork that waits at the gate to take it.
#define HANDOVER_NS (200 * MICROSECOND_NS)

// Each thread makes this anew.
struct loop {
    const struct channel *channel;
    struct worker *worker;
    bool is_busy; // there have been events since the last flush
    uint64_t flush_due_ns, asked_ns;
    uint64_t look_due_ns, look_gap_ns; // the second is 0 unless an interpreter is expected
    int exit_status;
};

static enum phase phase_of(const struct loop *loop) {
    return lifecycle_phase(&loop->channel->sampling->lifecycle);
}

static uint64_t next_flush_ns(const struct channel *channel) {
    uint64_t now = now_ns(), age_ns = now - channel->host->process.start_ns;
    if (atomic_load(&channel->sampling->has_go))
        age_ns /= GO_LIFE_PER_FLUSH;
    return now + MIN(MAX(age_ns, FIRST_FLUSH_NS), FLUSH_INTERVAL_NS);
}

static bool is_asked(const struct loop *loop) {
    return atomic_load(&loop->channel->line->state) == LINE_POSTED;
}

static void answer(struct line *line, enum line_state state) {
    atomic_store(&line->state, state);
    sys_wake(&line->state);
}

static bool has_live_threads(struct sampling *sampling) {
    FOR_EACH_SLOT(slot, &sampling->slots)
        if (atomic_load(&slot->state) == SLOT_LIVE)
            return true;
    return false;
}

// When the host's threads all leave by the bare system call, ours must not keep the process alive.
static bool leave_if_alone(struct loop *loop) {
    struct sampling *sampling = loop->channel->sampling;
    struct proc_status self;
    int hooked_status = atomic_load(&sampling->counts.raw_exit_status);
    bool is_alone = proc_status_in(PROC_SELF.process, &self)
                        ? self.is_zombie && self.thread_count <= 2
                        : hooked_status && !has_live_threads(sampling);
    if (!is_alone)
        return false;
    if (lifecycle_move(&sampling->lifecycle, MOVE_EXIT))
        streams_end(loop->worker, LOG_END_EXIT, NULL);
    loop->exit_status = hooked_status ? hooked_status - 1 : (int)(self.exit_code >> 8 & 0xff);
    return true;
}

// The earliest of all that falls due but a flush.
static uint64_t next_duty_ns(const struct worker *worker) {
    uint64_t window_end_ns =
        recorder_has_stream(worker->recorder) ? worker->log.window.end_ns : UINT64_MAX;
    uint64_t round_due_ns =
        MIN(recorder_round_due_ns(worker->recorder), strangers_due_ns(&worker->strangers));
    return MIN(MIN(control_due_ns(worker), round_due_ns), window_end_ns);
}

// A dlopen among those rounds is followed by its own when they are over.
static bool is_time_to_look(struct loop *loop) {
    bool is_looking = loop->look_gap_ns > 0;
    if (is_looking && now_ns() < loop->look_due_ns)
        return false;
    if (is_looking && loop->look_gap_ns < LAST_LOOK_GAP_NS)
        loop->look_gap_ns *= 2;
    else if (atomic_exchange(&loop->channel->sampling->expects_runtime, false))
        loop->look_gap_ns = FIRST_LOOK_GAP_NS;
    else
        loop->look_gap_ns = 0;
    loop->look_due_ns = now_ns() + loop->look_gap_ns;
    return is_looking;
}

// False when the thread must end.
static bool record(struct loop *loop) {
    struct worker *worker = loop->worker;
    struct sampling *sampling = loop->channel->sampling;
    bool has_news = atomic_exchange(&sampling->has_urgent_news, false);
    has_news |= is_time_to_look(loop);
    frame_rules_grant_wishes(loop->channel->frame_rules, recorder_modules(worker->recorder));
    control_follow_schedule(worker);
    streams_rotate_if_due(worker);
    recorder_glance_if_due(worker->recorder);
    bool is_due = now_ns() >= loop->flush_due_ns;
    if (!has_news && !is_due && now_ns() < next_duty_ns(worker))
        return true;
    atomic_store(&sampling->has_news, false);
    timer_clock_review(worker);
    perf_events_add_wanted(&worker->perf, worker->recorder);
    loop->is_busy |= streams_drain(worker);
    if (!is_due && recorder_has_heap_grown(worker->recorder))
        streams_flush(worker);
    if (!is_due)
        return true;
    unhooked_calls_check(worker);
    if (phase_of(loop) != PHASE_ACTIVE)
        return false;
    streams_flush(worker);
    bool may_be_alone = !loop->is_busy || atomic_load(&sampling->counts.raw_exit_status);
    loop->flush_due_ns = loop->is_busy ? next_flush_ns(loop->channel) : now_ns() + IDLE_NS;
    loop->is_busy = false;
    return !(may_be_alone && leave_if_alone(loop));
}

static bool follow_log(struct loop *loop) {
    control_follow_log(loop->worker);
    return lifecycle_has_worker(&loop->channel->sampling->lifecycle);
}

static bool serve(struct loop *loop) {
    return requests_serve(loop->worker, loop->channel) && follow_log(loop);
}

static bool work(struct loop *loop) {
    if (!record(loop))
        return false;
    log_file_deliver(&loop->worker->log);
    return follow_log(loop);
}

static bool unchecked(bool (*step)(struct loop *loop), struct loop *loop) {
    memcheck_look_away();
    bool goes_on = step(loop);
    memcheck_look_again();
    return goes_on;
}

// Runs with the gate held. False when the thread must end.
static bool take_turn(struct loop *loop) {
    struct lifecycle *lifecycle = &loop->channel->sampling->lifecycle;
    if (!lifecycle_has_worker(lifecycle))
        return false;
    if (is_asked(loop)) {
        if (!unchecked(serve, loop))
            return false;
        answer(loop->channel->line, LINE_ANSWERED);
        loop->asked_ns = now_ns();
    } else if (phase_of(loop) == PHASE_ENDING && now_ns() - loop->asked_ns > EXEC_PATIENCE_NS) {
        lifecycle_move(lifecycle, MOVE_REOPEN);
    }
    if (phase_of(loop) != PHASE_ACTIVE) // the process may be gone at any moment
        return true;
    return unchecked(work, loop);
}

// Whoever leaves work stores it and then reads the rest; this does the reverse.
static void rest(struct loop *loop) {
    struct worker *worker = loop->worker;
    struct sampling *sampling = loop->channel->sampling;
    uint64_t now = now_ns();
    bool is_active = phase_of(loop) == PHASE_ACTIVE;
    bool is_idle = loop->flush_due_ns > now + FLUSH_INTERVAL_NS;
    enum worker_rest depth = is_idle && is_active ? WORKER_IDLE : WORKER_NAPPING;
    atomic_store(&sampling->worker_rest, depth);
    if (is_idle && (atomic_load(&sampling->has_news) || recorder_needs_flush(worker->recorder) ||
                    log_file_has_backlog(&worker->log))) {
        loop->flush_due_ns = next_flush_ns(loop->channel);
    } else if (!is_asked(loop) && !(is_active && atomic_load(&sampling->has_urgent_news))) {
        uint64_t due_ns = MIN(loop->flush_due_ns, next_duty_ns(worker));
        due_ns = MIN(due_ns, recorder_glance_due_ns(worker->recorder));
        due_ns = loop->look_gap_ns ? MIN(due_ns, loop->look_due_ns) : due_ns;
        sys_wait(&sampling->worker_rest, depth, is_active ? due_ns - MIN(due_ns, now) : IDLE_NS);
    }
    atomic_store(&sampling->worker_rest, WORKER_AWAKE);
}

int loop_run(const struct channel *channel) {
    static struct worker worker;
    prctl(PR_SET_NAME, "libprof");
    struct loop loop = {channel, &worker, .flush_due_ns = next_flush_ns(channel)};
    struct lock *gate = &loop.channel->sampling->gate;
    for (;;) {
        while (!lock_acquire(gate))
            continue;
        bool goes_on = take_turn(&loop);
        if (!goes_on && phase_of(&loop) != PHASE_AWAY)
            strangers_release(&worker.strangers);
        if (!goes_on)
            own_target_release_thread(&worker.own);
        bool is_fork_waiting = lock_release(gate);
        if (!goes_on)
            break;
        if (is_fork_waiting)
            sys_sleep(HANDOVER_NS);
        rest(&loop);
    }
    answer(loop.channel->line, LINE_NO_WORKER);
    return loop.exit_status;
}
