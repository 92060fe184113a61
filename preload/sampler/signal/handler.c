#include "sampler/signal/handler.h"

#include <sys/param.h>
#include <sys/prctl.h>

#include "channel/clocks.h"
#include "channel/events.h"
#include "libprof/log_format.h"
#include "sampler/signal/host_sigprof.h"
#include "sampler/signal/runtime_copy.h"
#include "sampler/signal/say.h"
#include "sampler/signal/stack_copy.h"
#include "sampler/signal/summons.h"
#include "sampler/signal/weights.h"

enum {
    // A copy must weigh this much for each of its bytes, which holds copying to a few percent of
    // the thread's time however deep its stack is.
    LEAST_WEIGHT_NS_PER_BYTE = 4,

    // A process's first perf event takes the kernel over 10 ms, so brief ones do without.
    TICKS_BEFORE_FIRST_PERF_EVENT = 2,

    TICKS_BETWEEN_NAME_CHECKS = 16,

    // Delivering a tick and returning from it takes less than this.
    TICK_DELIVERY_NS = 30 * 1000,
};

void handler_note_thread_name(void) {
    union thread_name name = {.words = {0, 0}};
    if (SYS(prctl, PR_GET_NAME, name.text) == 0)
        thread_set_name(&this_thread.slot->facts, &name);
}

bool handler_admits_thread(void) {
    if (recording.settings.has_thread_filter)
        handler_note_thread_name();
    return thread_is_admitted(&this_thread.slot->facts, &recording.settings);
}

static void take_sample(const ucontext_t *context, uint64_t now_ns, uint64_t weight_ns,
                        enum log_state state, enum log_clock clock) {
    struct slot *slot = this_thread.slot;
    if (weight_ns == 0)
        return;
    struct copy_plan plan;
    stack_copy_plan(arch_stack_pointer_of(context), &context->uc_stack, &plan);
    uint64_t cost_bytes = plan.total_bytes + runtime_copy_cost_bytes();
    uint64_t kept_ns = weights_thin(&this_thread.ticks.large_copy_credit, weight_ns,
                                    cost_bytes * LEAST_WEIGHT_NS_PER_BYTE);
    if (kept_ns == 0) {
        thread_note(&slot->facts, LOG_CONDITION_DEEP_STACK, weight_ns);
        return;
    }
    weight_ns = kept_ns;

    stack_copy_use_mirror(&plan);
    struct room_claim *claim = runtime_copy_begin(&plan, context);
    size_t bytes = sizeof(struct sample_event) + sizeof(struct capture) + plan.total_bytes;
    struct sample_event *sample = (struct sample_event *)events_reserve(
        &slot->samples, &sampling.pool, bytes, EVENT_ANYWHERE);
    if (!sample) {
        runtime_copy_end(claim);
        atomic_fetch_add(&slot->lost_ns, weight_ns);
        atomic_fetch_add(&slot->lost_sample_count, 1);
        sampling_wake_worker(&sampling, WORKER_NAPPING);
        return;
    }
    sample->head = (struct event){now_ns, EVENT_SAMPLE, sizeof *sample};
    sample->weight_ns = weight_ns;
    sample->state = (uint8_t)state;
    sample->clock = (uint8_t)clock;
    sample->may_be_fault = arch_may_resume_after_fault(context);
    sample->has_call = false;
    struct capture *capture = event_capture(&sample->head);
    capture->known_registers = ALL_REGISTERS;
    arch_registers_of(context, capture->registers);
    stack_copy_take(&plan, capture);
    runtime_copy_end(claim);
    ring_commit(&slot->samples);
    atomic_thread_fence(memory_order_seq_cst); // the worker clears its news, and then drains
    bool is_urgent = events_are_in_backlog(&slot->samples, &sampling.pool, &sample->head, bytes);
    sampling_wake_worker(&sampling, is_urgent ? WORKER_NAPPING : WORKER_IDLE);
}

// A perf event that ticks at least twice as often as the kernel measures time better than it.
static bool is_fast(uint64_t period_ns) {
    return period_ns > 0 && 2 * period_ns <= sampling.tick_ns;
}

static void on_perf_tick(const ucontext_t *context) {
    struct tick_history *history = &this_thread.ticks;
    uint32_t period_ns = atomic_load(&this_thread.slot->perf_period_ns);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC),
             due_ns = history->perf_monotonic_ns + period_ns;
    uint64_t delay_ns = now_ns - MIN(now_ns, due_ns), weight_ns = 0;
    history->perf_program_counter = arch_program_counter_of(context);
    history->perf_monotonic_ns = now_ns;
    if (period_ns > 0 && weights_may_be_stalled(history, delay_ns, sampling.tick_ns))
        weight_ns = weights_of_stall(history, clocks_read(0), delay_ns, sampling.tick_ns);
    thread_note(&this_thread.slot->facts, LOG_CONDITION_HELD_UP, weight_ns);
    if (history->has_met_perf_event || !is_fast(period_ns)) {
        weight_ns += weights_of_perf_tick(history, period_ns);
    } else {
        bool is_in_crowd = atomic_load(&this_thread.slot->is_in_crowd);
        uint64_t first_ns =
            weights_of_handover(history, sys_clock_ns(sys_thread_clock(0, CPU_EXACT)), period_ns,
                                sampling.tick_ns, is_in_crowd ? &sampling.counts.debt_ns : NULL);
        thread_note(&this_thread.slot->facts, LOG_CONDITION_HANDOVER,
                    first_ns - MIN(first_ns, period_ns));
        weight_ns += first_ns;
    }
    take_sample(context, now_ns, weight_ns, LOG_STATE_USER, LOG_CLOCK_PERF);
}

static void ask_for_perf_event(struct slot *slot) {
    bool is_worth_it = this_thread.ticks.count >= TICKS_BEFORE_FIRST_PERF_EVENT ||
                       atomic_load(&sampling.counts.perf_events) > 0;
    if (is_worth_it && !atomic_load(&recording.perf_is_off) &&
        !atomic_exchange(&slot->wants_perf, true))
        sampling_wake_worker(&sampling, WORKER_NAPPING);
}

static enum log_condition why_timer_is_alone(const struct slot *slot) {
    if (atomic_load(&recording.perf_is_off))
        return LOG_CONDITION_PERF_OFF;
    return atomic_load(&slot->is_denied_perf) ? LOG_CONDITION_PERF_DENIED
                                              : LOG_CONDITION_BEFORE_PERF;
}

// Weighs a timer tick, and notes whatever keeps its time from being sampled as it was asked for.
static struct tick_weights weigh_timer_tick(struct slot *slot, bool has_perf_event) {
    struct tick_history *history = &this_thread.ticks;
    struct cpu_reading now = clocks_read(0);
    uint64_t ticked_ns = now.user_ns + now.system_ns;
    ticked_ns -= MIN(ticked_ns, history->user_ns + history->system_ns);
    uint64_t elapsed_ns = now.exact_ns - MIN(now.exact_ns, history->exact_ns);
    uint64_t explained_ns = atomic_load(&slot->explained.exact_ns);
    clocks_mark(&slot->explained, now);

    struct tick_weights weights =
        weights_of_timer_tick(history, now, sampling.tick_ns, has_perf_event);
    if (weights.was_blocked) {
        thread_note(&slot->facts, LOG_CONDITION_BLOCKED,
                    MIN(ticked_ns, now.exact_ns - MIN(now.exact_ns, explained_ns)));
    } else if (!has_perf_event) {
        thread_note(&slot->facts, why_timer_is_alone(slot), elapsed_ns);
        thread_note(&slot->facts, LOG_CONDITION_TICKED, ticked_ns);
    }

    // Such a timer comes after the kernel's work, and on another stack.
    if (weights.kernel_ns > 0 && atomic_load(&slot->is_timer_user_only)) {
        thread_note(&slot->facts, LOG_CONDITION_KERNEL_UNTIMED, weights.kernel_ns);
        atomic_fetch_add(&sampling.counts.untimed_ticks,
                         (uint32_t)arch_divide(weights.kernel_ns, sampling.tick_ns));
        sampling_wake_worker(&sampling, WORKER_IDLE);
        weights.kernel_ns = 0;
    }
    return weights;
}

// A perf event never ticks for a thread that runs for less than its period. So in a crowd the timer
// samples until it does.
static bool is_timer_covering_start(const struct slot *slot) {
    return atomic_load(&slot->is_in_crowd) && !this_thread.ticks.has_met_perf_event &&
           is_fast(atomic_load(&slot->perf_period_ns));
}

static void on_timer_tick(const ucontext_t *context) {
    struct slot *slot = this_thread.slot;
    struct tick_history *history = &this_thread.ticks;
    if (history->count % TICKS_BETWEEN_NAME_CHECKS == 0)
        handler_note_thread_name();
    uint32_t perf_period_ns =
        is_timer_covering_start(slot) ? 0 : atomic_load(&slot->perf_period_ns);
    bool is_paced_by_perf = is_fast(perf_period_ns);
    // Under a filter the exact clock must be fresh when the name changes.
    if (is_paced_by_perf && !recording.settings.has_thread_filter && weights_may_skip(history) &&
        weights_skip(history, sys_clock_ns(sys_thread_clock(0, CPU_USER)), sampling.tick_ns)) {
        atomic_store_explicit(&slot->explained.user_ns, history->user_ns, memory_order_relaxed);
        return;
    }

    bool has_perf_event = perf_period_ns != 0;
    struct tick_weights weights = weigh_timer_tick(slot, has_perf_event);
    if (!has_perf_event)
        ask_for_perf_event(slot);
    if (weights.user_ns == 0 && weights.kernel_ns == 0) { // as it mostly is, beside a perf event
        if (is_paced_by_perf)
            weights_reconcile(history, 0, sampling.tick_ns);
        return;
    }
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (has_perf_event && history->perf_program_counter == arch_program_counter_of(context) &&
        now_ns - history->perf_monotonic_ns < TICK_DELIVERY_NS)
        weights.kernel_ns = weights_after_delivery(weights.kernel_ns, sampling.tick_ns);

    uint64_t period_ns = arch_divide(SECOND_NS, recording.settings.hz);
    if (is_paced_by_perf)
        weights.kernel_ns = weights_reconcile(history, weights.kernel_ns, sampling.tick_ns);
    take_sample(context, now_ns, weights_thin(&history->user_credit, weights.user_ns, period_ns),
                LOG_STATE_USER, LOG_CLOCK_TIMER);
    take_sample(context, now_ns,
                weights_thin(&history->kernel_credit, weights.kernel_ns, period_ns),
                LOG_STATE_KERNEL, LOG_CLOCK_TIMER);
}

static void restart_history_if_stale(const struct slot *slot) {
    uint32_t epoch = atomic_load(&slot->clock_epoch);
    if (this_thread.ticks.clock_epoch == epoch)
        return;
    this_thread.ticks.clock_epoch = epoch;
    struct cpu_reading origin = {atomic_load(&slot->origin.exact_ns),
                                 atomic_load(&slot->origin.user_ns),
                                 atomic_load(&slot->origin.system_ns)};
    weights_begin(&this_thread.ticks, origin, origin.exact_ns + slot->facts.start_ns);
}

// The timer keeps running, so that a new name is seen within a tick.
static void on_excluded_tick(struct slot *slot) {
    struct cpu_reading now = clocks_read(0);
    if (now.exact_ns > this_thread.ticks.exact_ns)
        atomic_fetch_add(&slot->facts.excluded_ns, now.exact_ns - this_thread.ticks.exact_ns);
    weights_begin(&this_thread.ticks, now, now.exact_ns);
    clocks_mark(&slot->explained, now);
    if (atomic_load(&slot->perf_page)) {
        atomic_store(&slot->wants_perf, false);
        clocks_renew(&sampling, slot);
    }
}

static void on_tick(struct slot *slot, enum tick tick, const ucontext_t *context) {
    restart_history_if_stale(slot);
    if (!handler_admits_thread())
        on_excluded_tick(slot);
    else if (tick == TICK_PERF)
        on_perf_tick(context);
    else
        on_timer_tick(context);
    summons_send_at_tick();
}

static void serve_tick(struct slot *slot, enum tick tick, const ucontext_t *context) {
    atomic_store(&slot->is_in_handler, true);
    if (sampling_is_on(&sampling))
        on_tick(slot, tick, context);
    else
        clocks_renew(&sampling, slot);
    say_messages(SAY_IF_READY);
    atomic_store_explicit(&slot->is_in_handler, false, memory_order_release);
}

void handle_sigprof(int number, siginfo_t *signal, void *context) {
    (void)number;
    enum tick tick = clocks_identify(&sampling, signal);
    if (tick == TICK_NONE) {
        host_sigprof_receive(ARRIVAL(), signal, context);
        return;
    }
    struct slot *slot = this_thread.slot;
    if (slot)
        serve_tick(slot, tick, context);
    if (slot && slot_has_offer(slot))
        host_sigprof_receive(ARRIVAL(), signal, context);
    else
        host_sigprof_note_needless_wake(context);
}
