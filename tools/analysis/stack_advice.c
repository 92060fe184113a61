// The notes about stacks that are cut short, guessed or without names.
#include "analysis/advice.h"
#include "analysis/hints.h"
#include "analysis/ranking.h"
#include "base/text.h"

// Where a figure starts to be called poor.
static const double POOR_STACK_SHARE = 0.01;
static const double POOR_UNNAMED_SHARE = 0.05;
enum { MOST_CAUSES = 3 };

// A cause is a module, or NONE, and a reason. Its example is an entry. Code in no module is kept
// apart for each runtime, since each has its own cure.
static void add_cause(struct ranking *causes, const struct profile *profile, uint32_t module,
                      uint32_t reason, const struct entry *entry) {
    const struct image *image = profile_image_of(profile, &profile->threads.items[entry->thread]);
    bool has_own_cure = module == NONE && reason == LOG_WALK_NO_MODULE && is_known_runtime(image);
    ranking_add(causes, map_pair(module, reason), has_own_cure ? text_key(image->name) : 0,
                (uint32_t)(entry - profile->entries.items), entry->weight);
}

static uint32_t module_of(const struct ranked *cause) { return (uint32_t)(cause->first >> 32); }

static const char *hint_for_cause(const struct profile *profile, const struct ranked *cause,
                                  uint32_t module) {
    const struct thread *thread =
        &profile->threads.items[profile->entries.items[cause->example].thread];
    return hint_for_names(profile, module, profile_image_of(profile, thread));
}

// Keeps the heaviest causes, leaving out those that are dwarfed by the first.
static void rank_causes(struct ranking *causes) {
    ranking_finish(causes, MOST_CAUSES);
    while (causes->rows.count > 1 &&
           causes->rows.items[causes->rows.count - 1].weight < causes->rows.items[0].weight / 10)
        causes->rows.count--;
}

static const char *module_name(const struct profile *profile, uint32_t module) {
    return module == NONE ? "unknown code" : profile->modules.items[module].name;
}

// Returns, for each stretch, the stack that ends with its outermost frame of code, or NONE.
static uint32_t *find_outermost_code(const struct profile *profile) {
    uint32_t *outermost = allocate_indexes(profile->stacks.stretches.count);
    for (uint32_t i = 0; i < profile->stacks.stretches.count; i++) {
        const struct stretch *stretch = &profile->stacks.stretches.items[i];
        if (stretch->parent != NONE)
            outermost[i] = outermost[stretch->parent];
        for (uint32_t at = stretch->first; at <= stretch->last && outermost[i] == NONE; at++)
            if (profile_leaf(profile, at)->module != NONE ||
                profile_leaf_function(profile, at)->kind == FUNCTION_UNKNOWN)
                outermost[i] = at;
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
        [LOG_WALK_NO_CFI] = "it has no unwind table there. Build it with "
                            "-fasynchronous-unwind-tables, or set PROFILE_DEBUG_DIRS",
        [LOG_WALK_BAD_CFI] = "its unwind rule is damaged or needs an unknown register. Building "
                             "with -fno-omit-frame-pointer gives a second way",
        [LOG_WALK_BAD_STACK] = "its unwind rule leads outside the stack, as when code switches "
                               "stacks or its .cfi directives are wrong",
        [LOG_WALK_TOO_DEEP] = "the stack has more than a million frames",
        [LOG_WALK_NO_ROOM] =
            "the thread started unseen, as those of aio and of a bare clone do, or "
            "its stack found no room in the buffers",
        [LOG_WALK_STACK_MOVED] =
            "the stack is deeper than a perf event copies, or goes on in a goroutine's, and the "
            "rest could not be read before the thread moved on. On x86-64, --clock timer stops the "
            "thread and reads it all",
        [LOG_WALK_NO_REGISTERS] =
            "the kernel did not show a blocked thread's registers: the thread ended first, or the "
            "program changed its user and the stack did not show where it waited (then start it "
            "as its final user)",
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
    if (share_of(quality->truncated.weight, quality->sampled.weight) < POOR_STACK_SHARE)
        return;
    uint32_t *outermost = find_outermost_code(profile);
    struct ranking causes = {0};
    ARRAY_FOR_EACH(entry, &profile->entries) {
        uint32_t last = outermost[profile_stretch(profile, entry->stack)];
        if (entry->kind == ENTRY_SAMPLED && entry->walk_end != LOG_WALK_WHOLE)
            add_cause(&causes, profile, last == NONE ? NONE : profile_leaf(profile, last)->module,
                      reason_of(profile, entry), entry);
    }
    rank_causes(&causes);
    ARRAY_FOR_EACH(cause, &causes.rows)
        NOTE(quality, "%s of the stacks are [truncated] in %s: %s",
             text_percent(cause->weight, quality->sampled.weight),
             module_name(profile, module_of(cause)),
             (uint32_t)cause->first == LOG_WALK_NO_MODULE
                 ? hint_for_cause(profile, cause, NONE)
                 : text_format("%s.", describe_walk_end((uint32_t)cause->first)));
    ranking_deinit(&causes);
    free(outermost);
}

static const char *list_modules(const struct profile *profile, const struct ranking *causes) {
    const char *list = "";
    ARRAY_FOR_EACH(cause, &causes->rows)
        list = text_join(list, module_name(profile, module_of(cause)));
    return list;
}

// A scan starts from the frame below the guess, so that frame's module lacks the table. Returns,
// for each stretch, the stack that ends with the innermost such frame, or NONE.
static uint32_t *find_scan_starts(const struct profile *profile) {
    uint32_t *bare = profile_stacks_without_labels(profile);
    uint32_t *starts = allocate_indexes(profile->stacks.stretches.count);
    for (uint32_t i = 0; i < profile->stacks.stretches.count; i++) {
        const struct stretch *stretch = &profile->stacks.stretches.items[i];
        if (stretch->parent != NONE)
            starts[i] = starts[stretch->parent];
        STRETCH_FOR_EACH(stack, stretch) {
            uint32_t parent = profile_parent(profile, stack);
            if (parent != NONE && profile_leaf(profile, bare_stack(bare, parent))->is_guess)
                starts[i] = stack;
        }
    }
    free(bare);
    return starts;
}

static bool changes_stacks_in_go(const struct function *function) {
    return text_starts_with(function->name, "runtime.asmcgocall") ||
           text_starts_with(function->name, "runtime.cgocallback") ||
           text_starts_with(function->name, "runtime.morestack");
}

static void explain_guesses(const struct profile *profile, struct quality *quality) {
    uint32_t *scanned_from = NULL;
    struct ranking causes = {0};
    uint64_t guessed = 0, hidden = 0, switched = 0;
    ARRAY_FOR_EACH(entry, &profile->entries) {
        if (!entry->has_guess)
            continue;
        scanned_from = scanned_from ? scanned_from : find_scan_starts(profile);
        uint32_t from = scanned_from[profile_stretch(profile, entry->stack)];
        // Only a leaf that was itself guessed stands directly above [waiting].
        if (from != NONE && profile_leaf_function(profile, from)->kind == FUNCTION_STATE) {
            hidden += entry->weight;
            continue;
        }
        if (from != NONE && changes_stacks_in_go(profile_leaf_function(profile, from))) {
            switched += entry->weight;
            continue;
        }
        guessed += entry->weight;
        add_cause(&causes, profile, from == NONE ? NONE : profile_leaf(profile, from)->module, 0,
                  entry);
    }
    rank_causes(&causes);
    if (share_of(guessed, quality->sampled.weight) >= POOR_STACK_SHARE)
        NOTE(quality,
             "%s of the stacks hold a guess, marked ?, from scanning the stack above %s. Unwind "
             "tables or frame pointers there would make them certain.",
             text_percent(guessed, quality->sampled.weight), list_modules(profile, &causes));
    if (share_of(hidden, quality->sampled.weight) >= POOR_STACK_SHARE)
        NOTE(quality,
             "%s of the stacks end in a guess, marked ?: the kernel hides where a thread waits "
             "once a program has changed its user, so that was worked out from the stack.",
             text_percent(hidden, quality->sampled.weight));
    if (share_of(switched, quality->sampled.weight) >= POOR_STACK_SHARE)
        NOTE(quality,
             "%s of the stacks hold a guess, marked ?, where Go changes stacks: the thread moved "
             "on before its other stack was read. --clock timer stops the thread and reads both.",
             text_percent(switched, quality->sampled.weight));
    ranking_deinit(&causes);
    free(scanned_from);
}

static void explain_missing_names(const struct profile *profile, struct quality *quality) {
    struct ranking causes = {0};
    ARRAY_FOR_EACH(entry, &profile->entries) {
        const struct function *function =
            profile_leaf_function(profile, profile_self_stack(profile, entry->stack));
        if (function->kind == FUNCTION_UNNAMED ||
            (function->kind == FUNCTION_UNKNOWN && entry->walk_end != WALK_END_LOG_DAMAGED))
            add_cause(&causes, profile, function->module, LOG_WALK_NO_MODULE, entry);
    }
    rank_causes(&causes);
    while (causes.rows.count > 0 && share_of(causes.rows.items[causes.rows.count - 1].weight,
                                             quality->sampled.weight) < POOR_UNNAMED_SHARE)
        causes.rows.count--;
    // Neighbours with the same reason share a note.
    const char *modules = "";
    uint64_t unnamed = 0;
    ARRAY_FOR_EACH(cause, &causes.rows) {
        const char *reason = hint_for_cause(profile, cause, module_of(cause));
        modules = text_join(modules, module_name(profile, module_of(cause)));
        unnamed += cause->weight;
        if (cause + 1 < causes.rows.items + causes.rows.count &&
            hint_for_cause(profile, cause + 1, module_of(cause + 1)) == reason)
            continue;
        NOTE(quality, "%s of the %s has no name in %s: %s", text_percent(unnamed, profile->weight),
             profile->metric.unit->noun, modules, reason);
        modules = "";
        unnamed = 0;
    }
    ranking_deinit(&causes);
}

static void explain_unread_methods(const struct profile *profile, struct quality *quality) {
    const struct function *unread = NULL;
    ARRAY_FOR_EACH(function, &profile->functions)
        if (function->language == LANGUAGE_JAVA &&
            function->name == text_from("[Java method not read]"))
            unread = function;
    if (!unread)
        return;
    bool *has_one = allocate(profile->stacks.stretches.count, sizeof(bool));
    for (uint32_t i = 0; i < profile->stacks.stretches.count; i++) {
        const struct stretch *stretch = &profile->stacks.stretches.items[i];
        has_one[i] = stretch->parent != NONE && has_one[stretch->parent];
        STRETCH_FOR_EACH(stack, stretch)
            has_one[i] |= profile_leaf_function(profile, stack) == unread;
    }
    uint64_t weight = 0;
    ARRAY_FOR_EACH(entry, &profile->entries)
        weight += has_one[profile_stretch(profile, entry->stack)] ? entry->weight : 0;
    if (share_of(weight, quality->sampled.weight) >= POOR_STACK_SHARE)
        NOTE(quality,
             "%s of the stacks hold a %s: the JVM may have freed its code or class before the "
             "name was read.",
             text_percent(weight, quality->sampled.weight), unread->name);
    free(has_one);
}

void advice_add_stack_notes(const struct profile *profile, struct quality *quality) {
    explain_truncation(profile, quality);
    explain_guesses(profile, quality);
    explain_missing_names(profile, quality);
    explain_unread_methods(profile, quality);
}
