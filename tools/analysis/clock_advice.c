// The notes about time that has no samples, too few, or samples in the wrong place. Each names only
// causes that the log records.
#include <inttypes.h>

#include "analysis/advice.h"
#include "base/text.h"

// Where a figure starts to be called poor.
static const double POOR_RATE_SHARE = 0.8;
static const double POOR_NOT_SAMPLED_SHARE = 0.1;

// A cause is named when it accounts for one part in this many.
enum { PARTS = 10 };

// The most that a known thread spends before the profiler sees it start and after it sees it end.
enum { THREAD_ENDS_NS = 100000 };

// A thread gets a perf event after about this many ticks.
enum { TICKS_OF_A_BRIEF_THREAD = 3 };

static const char *add_sentence(const char *text, const char *sentence) {
    return text_format("%s %s", text, sentence);
}

static bool has_notice(const struct profile *profile, enum log_notice code) {
    ARRAY_FOR_EACH(notice, &profile->notices)
        if (notice->code == code)
            return true;
    return false;
}

static bool is_timer_chosen(const struct profile *profile) {
    ARRAY_FOR_EACH(setup, &profile->setups)
        if (setup->is_timer_only)
            return true;
    return false;
}

static void explain_pacing(const struct profile *profile, struct quality *quality) {
    if (quality->in_step_ns == 0)
        return;
    const char *who = profile_thread_name(profile, quality->in_step_thread);
    if (quality->in_step_thread_count > 1)
        who = text_format(
            "%s and %s", who,
            text_counted(quality->in_step_thread_count - 1, "other thread", "other threads"));
    NOTE(quality,
         "Do not trust how %s of CPU time is divided between functions: the work of %s repeats in "
         "step with the kernel's tick, so the timer saw the same points of every cycle and never "
         "the rest. %s, or make the cycle a few percent longer.",
         text_duration(quality->in_step_ns), who,
         is_timer_chosen(profile) ? "Record with perf events (PROFILE_CLOCK=auto)"
                                  : "Record with perf events");
}

struct rate {
    struct tally perf, timer;
    uint64_t kernel_ns;
};

static const char *describe_lone_timer(const struct profile *profile, const struct quality *quality,
                                       const struct setup *setup, const struct rate *rate) {
    const uint64_t *ns = quality->condition_ns;
    uint64_t young_ns = ns[LOG_CONDITION_BEFORE_PERF], denied_ns = ns[LOG_CONDITION_PERF_DENIED];
    if (setup->is_timer_only)
        return "The timer cannot run faster than the kernel's tick; PROFILE_CLOCK=auto adds perf "
               "events.";
    if (has_notice(profile, LOG_NOTICE_PERF_REFUSED) &&
        (rate->perf.count == 0 || ns[LOG_CONDITION_PERF_OFF] >= greater(young_ns, denied_ns)))
        return "Without perf events the kernel's tick is the limit. For more samples run longer, "
               "or allow perf events (kernel.perf_event_paranoid=2).";
    if (denied_ns > young_ns)
        return text_format("%s was in threads that got no perf event, so the kernel's tick is the "
                           "limit. Each takes a page of locked memory (ulimit -l).",
                           text_duration(denied_ns));
    if (young_ns > rate->kernel_ns)
        return text_format("%s was at the start of threads, which the timer samples at the "
                           "kernel's tick until they get a perf event.",
                           text_duration(young_ns));
    return rate->kernel_ns > rate->timer.weight / 2
               ? "Time in the kernel is sampled by the timer, at the kernel's tick."
               : "The timer cannot run faster than the kernel's tick.";
}

static const char *describe_missed_ticks(const struct quality *quality) {
    uint64_t alone_ns = timer_alone_ns(quality->condition_ns);
    uint64_t ticked_ns = quality->condition_ns[LOG_CONDITION_TICKED];
    if ((double)ticked_ns >= POOR_RATE_SHARE * (double)alone_ns)
        return NULL;
    return text_format("Threads%s met only %s of the ticks that their CPU time is worth, so each "
                       "sample also stands for time that may have been spent elsewhere.",
                       quality->is_crowded ? " on a crowded CPU" : "",
                       text_percent(ticked_ns, alone_ns));
}

// Returns NULL when the rate is good.
static const char *describe_rate(const struct profile *profile, const struct quality *quality,
                                 const struct setup *setup, const struct rate *rate) {
    static const struct {
        enum log_condition condition;
        bool is_of_perf;
        const char *story;
    } causes[] = {
        {LOG_CONDITION_DEEP_STACK, false,
         "was on stacks of so many bytes that they were sampled less often, to limit the overhead"},
        {LOG_CONDITION_HELD_UP, true,
         "passed while threads were held up, as by a virtual machine's host"},
        {LOG_CONDITION_HANDOVER, true, "passed while young threads waited for their perf event"},
    };
    struct tally perf = rate->perf, timer = rate->timer;
    // Beside perf events the timer only covers kernel time, and is meant to be slower.
    bool is_timer_led = timer.weight > perf.weight + rate->kernel_ns || perf.count == 0;
    struct tally leader = is_timer_led ? timer : perf;
    double rate_hz = tally_rate_hz(leader), poor_hz = POOR_RATE_SHARE * (double)setup->hz;
    if (rate_hz == 0 || rate_hz >= poor_hz)
        return NULL;
    const char *text =
        text_format("Reached %.0f of the %" PRIu64 " Hz asked for.", rate_hz, setup->hz);
    if (is_timer_led && (double)setup->tick_ns * (double)setup->hz > 1e9)
        text = add_sentence(text, describe_lone_timer(profile, quality, setup, rate));
    const char *missed = is_timer_led ? describe_missed_ticks(quality) : NULL;
    if (missed)
        text = add_sentence(text, missed);
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        uint64_t ns = quality->condition_ns[causes[i].condition];
        if (ns > leader.weight / PARTS && !(causes[i].is_of_perf && is_timer_led))
            text = text_format("%s %s %s.", text, text_duration(ns), causes[i].story);
    }
    return text;
}

// Each setup is held to its own rate, and the heaviest that falls short is explained.
static void explain_rate(const struct profile *profile, struct quality *quality) {
    struct rate *rates = allocate(profile->setups.count, sizeof *rates);
    ARRAY_FOR_EACH(entry, &profile->entries) {
        struct rate *rate = &rates[entry->setup];
        if (entry->kind != ENTRY_SAMPLED || entry->clock > LOG_CLOCK_PERF)
            continue;
        tally_add(entry->clock == LOG_CLOCK_PERF ? &rate->perf : &rate->timer, entry);
        rate->kernel_ns += entry->state == LOG_STATE_KERNEL ? entry->weight : 0;
    }
    const char *worst = NULL;
    uint64_t worst_ns = 0;
    for (uint32_t i = 0; i < profile->setups.count; i++) {
        uint64_t weight = rates[i].perf.weight + rates[i].timer.weight;
        const char *note = describe_rate(profile, quality, &profile->setups.items[i], &rates[i]);
        if (note && weight > worst_ns) {
            worst = note;
            worst_ns = weight;
        }
    }
    if (worst)
        ARRAY_PUSH(&quality->notes, worst);
    free(rates);
}

enum gap {
    GAP_BLOCKED,
    GAP_NO_CLOCK,
    GAP_KERNEL,
    GAP_UNKNOWN_THREADS,
    GAP_KERNEL_HIDDEN,
    GAP_NOT_STOPPED,
    GAP_NOT_YET_FOUND,
    GAP_THREAD_ENDS,
    GAP_AFTER_EXEC,
    GAP_LAST_MOMENTS,
    GAP_CHILDREN,
    GAP_BRIEF_THREADS,
    GAP_BETWEEN_TICKS,
    GAP_COUNT,
};

// A thread whose timer ran and whose signal was not blocked can only have lacked ticks.
static void divide_gap(const struct profile *profile, const struct thread *thread, uint64_t tick_ns,
                       uint64_t gaps_ns[GAP_COUNT]) {
    static const enum log_condition conditions[] = {
        [GAP_BLOCKED] = LOG_CONDITION_BLOCKED,
        [GAP_NO_CLOCK] = LOG_CONDITION_NO_CLOCK,
        [GAP_KERNEL] = LOG_CONDITION_KERNEL_UNTIMED,
        [GAP_UNKNOWN_THREADS] = LOG_CONDITION_UNSEEN,
        [GAP_KERNEL_HIDDEN] = LOG_CONDITION_KERNEL_HIDDEN,
        [GAP_NOT_STOPPED] = LOG_CONDITION_NOT_STOPPED,
        [GAP_NOT_YET_FOUND] = LOG_CONDITION_NOT_YET_FOUND};
    uint64_t startup_ns = thread->is_main ? profile_image_of(profile, thread)->startup_cpu_ns : 0;
    uint64_t left_ns = excess(thread->not_sampled_ns, startup_ns);
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        uint64_t part_ns = lesser(left_ns, thread->condition_ns[conditions[i]]);
        gaps_ns[i] += part_ns;
        left_ns -= part_ns;
    }
    bool is_brief =
        excess(thread->cpu_ns, startup_ns + thread->loading_ns) / TICKS_OF_A_BRIEF_THREAD < tick_ns;
    bool is_outside = profile_image_of(profile, thread)->is_outside;
    bool is_last = thread->stands_for == STANDS_FOR_LAST_MOMENTS;
    if (is_last && profile_image_of(profile, thread)->ended_by_exec)
        gaps_ns[GAP_AFTER_EXEC] += left_ns;
    else if (is_last && !is_outside)
        gaps_ns[GAP_LAST_MOMENTS] += left_ns;
    else if (thread->stands_for == STANDS_FOR_CHILDREN)
        gaps_ns[GAP_CHILDREN] += left_ns;
    else if (thread->is_stand_in)
        gaps_ns[is_outside ? GAP_THREAD_ENDS : GAP_UNKNOWN_THREADS] += left_ns;
    else if (thread->has_conditions)
        gaps_ns[is_brief ? GAP_BRIEF_THREADS : GAP_BETWEEN_TICKS] += left_ns;
}

static void explain_not_sampled(const struct profile *profile, struct quality *quality) {
    static const char *const stories[GAP_COUNT] = {
        [GAP_BLOCKED] = "ran with SIGPROF blocked, in a way that the profiler cannot undo",
        [GAP_NO_CLOCK] = "was in threads that could not have a timer then",
        [GAP_KERNEL] =
            "was in the kernel, which is not sampled unless it is known to have "
            "CONFIG_POSIX_CPU_TIMERS_TASK_WORK, since system calls would fail with EINTR",
        [GAP_UNKNOWN_THREADS] = "was in threads that the profiler did not see start",
        [GAP_KERNEL_HIDDEN] =
            "was in the kernel, which perf events sample only for root or with "
            "kernel.perf_event_paranoid=1, in threads that ptrace could not stop safely",
        [GAP_NOT_STOPPED] = "was in threads that ptrace did not catch at work, or left alone since "
                            "a debugger had them or "
                            "a stop could have cut a large read or write short",
        [GAP_NOT_YET_FOUND] =
            "was at the start of programs without the library, before prof-run found them",
        [GAP_THREAD_ENDS] = "was in threads that ended before their first sample or after their "
                            "last, whose clocks cannot be read from outside then",
        [GAP_AFTER_EXEC] = "came after an exec, in a program that left no record here: it may have "
                           "been static and brief, or have had other rights or another log",
        [GAP_LAST_MOMENTS] = "came after the last write of processes that ended without notice",
        [GAP_CHILDREN] = "was in children that left no record",
        [GAP_BRIEF_THREADS] = "was in brief threads or processes, which met too few of the "
                              "kernel's ticks",
        [GAP_BETWEEN_TICKS] = "ran between the kernel's ticks, where the timer cannot see it",
    };
    uint64_t total_ns = quality->not_sampled_ns, tick_ns = profile_tick_ns(profile);
    uint64_t gaps_ns[GAP_COUNT] = {0};
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (thread->is_selected)
            divide_gap(profile, thread, tick_ns, gaps_ns);
    // These two have a note or a warning of their own.
    uint64_t rest_ns = excess(total_ns, gaps_ns[GAP_LAST_MOMENTS] + gaps_ns[GAP_CHILDREN]);
    if (share_of(rest_ns, quality->cpu_ns) < POOR_NOT_SAMPLED_SHARE ||
        (quality->sampled.count == 0 && gaps_ns[GAP_AFTER_EXEC] == 0 &&
         total_ns - quality->startup_ns < PARTS * tick_ns))
        return;
    uint64_t ends_ns =
        lesser(gaps_ns[GAP_UNKNOWN_THREADS], (uint64_t)quality->thread_count * THREAD_ENDS_NS);
    gaps_ns[GAP_UNKNOWN_THREADS] -= ends_ns;
    gaps_ns[GAP_BRIEF_THREADS] += ends_ns;

    const char *text = text_format("%s of CPU time is [not sampled].", text_duration(total_ns));
    if (quality->startup_ns > 0)
        text = text_format(
            "%s %s of it was start-up (exec and the dynamic loader), before the profiler was "
            "loaded.",
            text, quality->startup_ns == total_ns ? "All" : text_duration(quality->startup_ns));
    uint64_t left_ns = total_ns - quality->startup_ns, tickless_ns = 0;
    for (size_t i = 0; i < GAP_COUNT; i++) {
        uint64_t part_ns = lesser(gaps_ns[i], left_ns);
        left_ns -= part_ns;
        if (part_ns <= total_ns / PARTS)
            continue;
        text = text_format("%s %s %s.", text, text_duration(part_ns), stories[i]);
        tickless_ns += i >= GAP_BRIEF_THREADS ? part_ns : 0;
    }
    if (tickless_ns > 0 && quality->is_crowded)
        text = add_sentence(text, "The CPU was crowded, and threads then get their turns between "
                                  "ticks. A quieter machine helps.");
    if (left_ns > total_ns / PARTS)
        text = text_format("%s The log gives no cause for %s.", text, text_duration(left_ns));
    ARRAY_PUSH(&quality->notes, text);
}

void advice_add_clock_notes(const struct profile *profile, struct quality *quality) {
    explain_pacing(profile, quality);
    explain_rate(profile, quality);
    explain_not_sampled(profile, quality);
}
