#include "dump/model/advice.h"

#include <inttypes.h>
#include <string.h>

#include "dump/base/text.h"
#include "dump/model/ranking.h"

// Where a figure starts to be called poor.
static const double POOR_RATE_SHARE = 0.8;
static const double POOR_NOT_SAMPLED_SHARE = 0.1;
static const double POOR_STACK_SHARE = 0.01;
static const double POOR_UNNAMED_SHARE = 0.05;
enum { FEW_SAMPLES = 100, MOST_CAUSES = 3, MOST_WARNINGS = 5 };

// The most that a known thread spends before the profiler sees it start and after it sees it end.
enum { THREAD_ENDS_NS = 100000 };

#define NOTE(quality, ...) ARRAY_PUSH(&(quality)->notes, text_format(__VA_ARGS__))

// A cause is a module, or NONE, and a reason.
static void add_cause(struct ranking *causes, uint32_t module, uint32_t reason,
                      uint64_t weight_ns) {
    ranking_add(causes, module, reason, module, weight_ns);
}

// Keeps the heaviest causes, leaving out those that are dwarfed by the first.
static void rank_causes(struct ranking *causes) {
    ranking_finish(causes, MOST_CAUSES);
    while (causes->rows.count > 1 && causes->rows.items[causes->rows.count - 1].weight_ns <
                                         causes->rows.items[0].weight_ns / 10)
        causes->rows.count--;
}

static bool has_notice(const struct profile *profile, enum log_notice code) {
    ARRAY_FOR_EACH(notice, &profile->notices)
        if (notice->code == code)
            return true;
    return false;
}

static void explain_few_samples(const struct profile *profile, struct quality *quality) {
    if (quality->sampled.count >= FEW_SAMPLES || profile->mode == LOG_MODE_WALL)
        return;
    uint64_t elapsed_ns = profile->recorded_ns;
    bool mostly_waited = quality->cpu_ns < elapsed_ns / 4 && elapsed_ns > 100000000;
    const char *remedy = mostly_waited ? "It mostly waited: PROFILE_MODE=wall shows where."
                                       : "Give it more work, or raise PROFILE_HZ.";
    if (quality->sampled.count == 0)
        NOTE(quality, "No sample was taken in %s of CPU time. %s", text_duration(quality->cpu_ns),
             remedy);
    else
        NOTE(quality, "Only %s, so the shares are rough. %s",
             text_counted(quality->sampled.count, "sample", "samples"), remedy);
}

struct rate {
    struct tally perf, timer;
    uint64_t kernel_ns;
};

// Returns NULL when the rate is good.
static const char *describe_rate(const struct profile *profile, const struct setup *setup,
                                 const struct rate *rate) {
    struct tally perf = rate->perf, timer = rate->timer;
    // Beside perf events the timer only covers kernel time, and is meant to be slower.
    bool is_timer_led = timer.weight_ns > perf.weight_ns + rate->kernel_ns || perf.count == 0;
    double rate_hz = tally_rate_hz(is_timer_led ? timer : perf);
    if (rate_hz == 0 || rate_hz >= POOR_RATE_SHARE * (double)setup->hz)
        return NULL;
    double tick_hz = setup->tick_ns ? 1e9 / (double)setup->tick_ns : 0;
    bool is_tick_bound = is_timer_led && tick_hz < (double)setup->hz && rate_hz > tick_hz / 2;
    const char *cause = "samples were spaced out to bound their cost, as happens with huge stacks";
    if (is_tick_bound && setup->is_timer_only)
        cause = "the timer cannot outrun the kernel's tick. PROFILE_CLOCK=auto adds perf events";
    else if (is_tick_bound && has_notice(profile, LOG_NOTICE_PERF_REFUSED))
        cause = "without perf events the kernel's tick is the limit. Times are still true; for "
                "more samples run longer, or allow perf events (kernel.perf_event_paranoid=2)";
    else if (is_tick_bound)
        cause = "short-lived threads and kernel time are sampled by the timer, at the kernel's "
                "tick. Times are still true";
    return text_format("Reached %.0f of the %" PRIu64 " Hz asked for: %s.", rate_hz, setup->hz,
                       cause);
}

// Each setup is held to its own rate, and the heaviest that falls short is explained.
static void explain_rate(const struct profile *profile, struct quality *quality) {
    struct rate *rates = allocate(profile->setups.count, sizeof *rates);
    ARRAY_FOR_EACH(entry, &profile->entries) {
        struct rate *rate = &rates[entry->setup];
        if (entry->kind != ENTRY_SAMPLED || entry->clock > LOG_CLOCK_PERF)
            continue;
        tally_add(entry->clock == LOG_CLOCK_PERF ? &rate->perf : &rate->timer, entry);
        rate->kernel_ns += entry->state == LOG_STATE_KERNEL ? entry->weight_ns : 0;
    }
    const char *worst = NULL;
    uint64_t worst_ns = 0;
    for (uint32_t i = 0; i < profile->setups.count; i++) {
        uint64_t weight_ns = rates[i].perf.weight_ns + rates[i].timer.weight_ns;
        const char *note = describe_rate(profile, &profile->setups.items[i], &rates[i]);
        if (note && weight_ns > worst_ns) {
            worst = note;
            worst_ns = weight_ns;
        }
    }
    if (worst)
        ARRAY_PUSH(&quality->notes, worst);
    free(rates);
}

static void explain_mixed_modes(const struct profile *profile, struct quality *quality) {
    uint64_t wall_ns = 0;
    ARRAY_FOR_EACH(entry, &profile->entries)
        if (profile->setups.items[entry->setup].mode == LOG_MODE_WALL)
            wall_ns += entry->weight_ns;
    if (profile->is_mixed)
        NOTE(quality,
             "This adds %s of CPU time to %s of wall-clock time, in which waits count too. "
             "--mode=cpu or --mode=wall shows one of them.",
             text_duration(profile->weight_ns - wall_ns), text_duration(wall_ns));
}

static void explain_missing_labels(const struct profile *profile, struct quality *quality) {
    if (quality->labels_only.count == 0 || quality->labels_only.count < quality->sampled.count)
        return;
    ARRAY_FOR_EACH(function, &profile->functions)
        if (function_is_pushed(function))
            return;
    NOTE(quality, "No sample has a label. PROFILE_STACKS=combined shows the program's functions.");
}

static void explain_not_sampled(const struct profile *profile, struct quality *quality) {
    if (share_of(quality->not_sampled_ns, quality->cpu_ns) < POOR_NOT_SAMPLED_SHARE ||
        quality->sampled.count == 0)
        return;
    uint64_t unknown_threads_ns = 0;
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (thread->is_selected && thread->is_stand_in)
            unknown_threads_ns += thread->not_sampled_ns;
    unknown_threads_ns =
        excess(unknown_threads_ns, (uint64_t)quality->thread_count * THREAD_ENDS_NS);
    const char *parts = "";
    if (quality->startup_ns > 0)
        parts = text_format(" %s of it was start-up (exec and the dynamic loader), before the "
                            "profiler was loaded.",
                            quality->startup_ns == quality->not_sampled_ns
                                ? "All"
                                : text_duration(quality->startup_ns));
    if (unknown_threads_ns > quality->not_sampled_ns / 10)
        parts = text_format("%s %s was in threads that the profiler did not see start.", parts,
                            text_duration(unknown_threads_ns));
    if (quality->startup_ns + unknown_threads_ns < quality->not_sampled_ns / 2)
        parts = text_format("%s Threads that end within a few ticks, or keep SIGPROF blocked by a "
                            "raw system call, escape sampling; longer runs help.",
                            parts);
    NOTE(quality, "%s of CPU time is [not sampled].%s", text_duration(quality->not_sampled_ns),
         parts);
}

static void explain_losses(struct quality *quality) {
    if (quality->lost.count > 0)
        NOTE(quality,
             "%s (%s) found no room and count as [lost]: the profiler's worker fell behind. Lower "
             "PROFILE_HZ or PROFILE_STACK_LIMIT, or leave it some CPU.",
             text_counted(quality->lost.count, "sample", "samples"),
             text_duration(quality->lost.weight_ns));
    if (quality->lost_markers > 0)
        NOTE(quality,
             "%s found no room and %s lost: they came faster than the profiler's worker could "
             "take them. Set fewer, or fewer with stacks.",
             text_counted(quality->lost_markers, "marker", "markers"),
             quality->lost_markers == 1 ? "was" : "were");
}

static const char *module_name(const struct profile *profile, uint32_t module) {
    return module == NONE ? "unknown code" : profile->modules.items[module].name;
}

// Returns, for each stack, the stack that ends with its outermost frame of code, or NONE.
static uint32_t *find_outermost_code(const struct profile *profile) {
    uint32_t *outermost = allocate_indexes(profile->stacks.count);
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        if (parent != NONE && outermost[parent] != NONE)
            outermost[i] = outermost[parent];
        else if (profile_leaf(profile, i)->module != NONE ||
                 profile_leaf_function(profile, i)->kind == FUNCTION_UNKNOWN)
            outermost[i] = i;
    }
    return outermost;
}

// Reasons beside those of enum log_walk_end.
enum { TABLES_IGNORED = UINT8_MAX + 1, NEVER_CAUGHT };

static uint32_t reason_of(const struct profile *profile, const struct entry *entry) {
    if (entry->walk_end == LOG_WALK_NO_CFI && profile->setups.items[entry->setup].ignores_tables)
        return TABLES_IGNORED;
    if (entry->walk_end == LOG_WALK_NO_REGISTERS && entry->state != LOG_STATE_WAITING)
        return NEVER_CAUGHT;
    return entry->walk_end;
}

static const char *describe_walk_end(uint64_t walk_end) {
    static const char *const reasons[] = {
        [LOG_WALK_STACK_LIMIT] = "the stack is larger than the copy. Raise PROFILE_STACK_LIMIT",
        [LOG_WALK_NO_MODULE] = "the code is in no module. Have a JIT keep frame pointers and "
                               "write a perf map",
        [LOG_WALK_NO_CFI] = "it has no unwind table there. Build it with "
                            "-fasynchronous-unwind-tables, or set PROFILE_DEBUG_DIRS",
        [LOG_WALK_BAD_CFI] = "its unwind rule is damaged or needs an unknown register. Building "
                             "with -fno-omit-frame-pointer gives a second way",
        [LOG_WALK_BAD_STACK] = "its unwind rule leads outside the stack, as when code switches "
                               "stacks or its .cfi directives are wrong",
        [LOG_WALK_TOO_DEEP] = "the stack has more than a million frames",
        [LOG_WALK_NO_REGISTERS] =
            "the kernel did not show a blocked thread's registers: the thread ended first, or the "
            "program changed its user (then start it as its final one)",
    };
    if (walk_end == NEVER_CAUGHT)
        return "brief threads waited for a CPU and were never caught running. Raise PROFILE_HZ, or "
               "use a quieter machine";
    if (walk_end == TABLES_IGNORED)
        return "PROFILE_UNWIND left out its unwind tables. Add cfi";
    if (walk_end == WALK_END_LOG_DAMAGED)
        return "their frames were in a damaged part of the log";
    return walk_end < COUNT_OF(reasons) ? reasons[walk_end] : "the log gives an unknown reason";
}

static void explain_truncation(const struct profile *profile, struct quality *quality) {
    if (share_of(quality->truncated.weight_ns, quality->sampled.weight_ns) < POOR_STACK_SHARE)
        return;
    uint32_t *outermost = find_outermost_code(profile);
    struct ranking causes = {0};
    ARRAY_FOR_EACH(entry, &profile->entries) {
        uint32_t last = outermost[entry->stack];
        if (entry->kind == ENTRY_SAMPLED && entry->walk_end != LOG_WALK_WHOLE)
            add_cause(&causes, last == NONE ? NONE : profile_leaf(profile, last)->module,
                      reason_of(profile, entry), entry->weight_ns);
    }
    rank_causes(&causes);
    ARRAY_FOR_EACH(cause, &causes.rows)
        NOTE(quality, "%s of the stacks are [truncated] in %s: %s.",
             text_percent(cause->weight_ns, quality->sampled.weight_ns),
             module_name(profile, cause->example), describe_walk_end(cause->second));
    ranking_deinit(&causes);
    free(outermost);
}

static const char *list_modules(const struct profile *profile, const struct ranking *causes) {
    const char *list = "";
    ARRAY_FOR_EACH(cause, &causes->rows)
        list = text_join(list, module_name(profile, cause->example));
    return list;
}

static void explain_guesses(const struct profile *profile, struct quality *quality) {
    // A scan starts from the frame below the guess, so that frame's module lacks the table.
    uint32_t *bare = profile_stacks_without_labels(profile);
    uint32_t *scanned_from = allocate_indexes(profile->stacks.count);
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        if (parent != NONE)
            scanned_from[i] =
                profile_leaf(profile, bare[parent])->is_guess ? i : scanned_from[parent];
    }
    free(bare);
    struct ranking causes = {0};
    uint64_t guessed_ns = 0;
    ARRAY_FOR_EACH(entry, &profile->entries) {
        uint32_t from = scanned_from[entry->stack];
        if (!entry->has_guess)
            continue;
        guessed_ns += entry->weight_ns;
        add_cause(&causes, from == NONE ? NONE : profile_leaf(profile, from)->module, 0,
                  entry->weight_ns);
    }
    rank_causes(&causes);
    if (share_of(guessed_ns, quality->sampled.weight_ns) >= POOR_STACK_SHARE)
        NOTE(quality,
             "%s of the stacks hold a guess, marked ?, from scanning the stack above %s. Unwind "
             "tables or frame pointers there would make them certain.",
             text_percent(guessed_ns, quality->sampled.weight_ns), list_modules(profile, &causes));
    ranking_deinit(&causes);
    free(scanned_from);
}

static const char *describe_missing_names(const struct profile *profile, uint32_t index) {
    if (index == NONE)
        return "it is in no module. Have a JIT write a perf map (node --perf-basic-prof, python "
               "-X perf)";
    const struct module *module = &profile->modules.items[index];
    if (module->names == NAMES_FILE_CHANGED)
        return "the file has changed since the run. Pass the old one's folder with --debug-dir";
    if (module->flags & LOG_MODULE_NO_FILE)
        return "it has no file, and the log has only some of its symbols";
    if (module->names == NAMES_FILE_MISSING)
        return "the file is not here. Use --sysroot or --debug-dir, or --embed-symbols where it "
               "ran";
    return "stripped code. Install debug packages (-dbgsym, -debuginfo) or use --debug-dir";
}

static void explain_missing_names(const struct profile *profile, struct quality *quality) {
    struct ranking causes = {0};
    ARRAY_FOR_EACH(entry, &profile->entries) {
        const struct function *function =
            profile_leaf_function(profile, profile_self_stack(profile, entry->stack));
        if (function->kind == FUNCTION_UNNAMED ||
            (function->kind == FUNCTION_UNKNOWN && entry->walk_end != WALK_END_LOG_DAMAGED))
            add_cause(&causes, function->module, 0, entry->weight_ns);
    }
    rank_causes(&causes);
    while (causes.rows.count > 0 && share_of(causes.rows.items[causes.rows.count - 1].weight_ns,
                                             quality->sampled.weight_ns) < POOR_UNNAMED_SHARE)
        causes.rows.count--;
    // Neighbours with the same reason share a note.
    const char *modules = "";
    uint64_t unnamed_ns = 0;
    ARRAY_FOR_EACH(cause, &causes.rows) {
        const char *reason = describe_missing_names(profile, cause->example);
        modules = text_join(modules, module_name(profile, cause->example));
        unnamed_ns += cause->weight_ns;
        if (cause + 1 < causes.rows.items + causes.rows.count &&
            describe_missing_names(profile, cause[1].example) == reason)
            continue;
        NOTE(quality, "%s of the time has no name in %s: %s.",
             text_percent(unnamed_ns, profile->weight_ns), modules, reason);
        modules = "";
        unnamed_ns = 0;
    }
    ranking_deinit(&causes);
}

void advice_add_notes(const struct profile *profile, struct quality *quality) {
    for (uint32_t i = 0; i < profile->warnings.count && i < MOST_WARNINGS; i++)
        NOTE(quality, "%s.", profile->warnings.items[i]);
    if (profile->warnings.count > MOST_WARNINGS)
        NOTE(quality, "--format=info lists %" PRIu32 " more warnings.",
             profile->warnings.count - MOST_WARNINGS);
    for (uint32_t i = 0; i < profile->notices.count && i < MOST_WARNINGS; i++)
        NOTE(quality, "While recording: %s", profile->notices.items[i].text);
    explain_mixed_modes(profile, quality);
    explain_few_samples(profile, quality);
    explain_missing_labels(profile, quality);
    explain_rate(profile, quality);
    explain_not_sampled(profile, quality);
    explain_losses(quality);
    explain_truncation(profile, quality);
    explain_guesses(profile, quality);
    explain_missing_names(profile, quality);
}
