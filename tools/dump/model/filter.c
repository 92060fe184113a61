#include "dump/model/filter.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "dump/base/text.h"
#include "dump/model/ranking.h"

enum { MOST_CHOICES = 20, LONGEST_CHOICE_BYTES = 80 };

// Notes something that a filter could have matched.
static void add_choice(struct ranking *choices, const char *text, uint64_t weight_ns) {
    ranking_add(choices, text_key(text), 0, choices->rows.count, weight_ns);
}

static _Noreturn void fail_with_choices(const char *problem, struct ranking *choices) {
    uint32_t count = choices->rows.count;
    ranking_finish(choices, MOST_CHOICES);
    const char *list = "";
    ARRAY_FOR_EACH(choice, &choices->rows)
        list = text_join(list, text_format("%.*s", LONGEST_CHOICE_BYTES, ranked_text(choice)));
    if (count > MOST_CHOICES)
        list = text_format("%s and %" PRIu32 " more", list, count - MOST_CHOICES);
    fail("%s: %s", problem, count > 0 ? list : "none");
}

static bool passes_globs(const text_array *globs, const char *name) {
    ARRAY_FOR_EACH(glob, globs)
        if (strcmp(*glob, name) == 0 || fnmatch(*glob, name, 0) == 0)
            return true;
    return globs->count == 0;
}

static bool passes_numbers(const index_array *numbers, uint32_t value) {
    ARRAY_FOR_EACH(number, numbers)
        if (*number == value)
            return true;
    return numbers->count == 0;
}

static bool passes_process(const struct filter *filter, const struct profile *profile,
                           const struct thread *thread) {
    const struct process *process = profile_process_of(profile, thread);
    return passes_numbers(&filter->pids, process->pid) &&
           passes_numbers(&filter->ranks, process->has_rank ? process->rank : NONE) &&
           passes_globs(&filter->process_globs, profile_image_of(profile, thread)->name);
}

static const char *quote_globs(const char *option, const text_array *globs) {
    const char *text = "";
    ARRAY_FOR_EACH(glob, globs)
        text = text_format("%s %s '%s'", text, option, *glob);
    return text;
}

static _Noreturn void fail_without_threads(const struct filter *filter,
                                           const struct profile *profile) {
    struct ranking choices = {0};
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (passes_process(filter, profile, thread) && !thread->is_stand_in)
            add_choice(&choices, thread->name, thread->weight_ns);
    if (choices.rows.count > 0)
        fail_with_choices(text_format("no thread matches%s; the threads are",
                                      quote_globs("--thread", &filter->thread_globs)),
                          &choices);
    ARRAY_FOR_EACH(thread, &profile->threads) {
        const struct image *image = profile_image_of(profile, thread);
        if (!image->is_transient)
            add_choice(&choices,
                       filter->pids.count + filter->ranks.count ? image->label : image->name,
                       thread->weight_ns);
    }
    const char *asked = quote_globs("--process", &filter->process_globs);
    ARRAY_FOR_EACH(pid, &filter->pids)
        asked = text_format("%s --pid %" PRIu32, asked, *pid);
    ARRAY_FOR_EACH(rank, &filter->ranks)
        asked = text_format("%s --rank %" PRIu32, asked, *rank);
    fail_with_choices(text_format("no process matches%s; the processes are", asked), &choices);
}

void filter_threads(const struct filter *filter, bool may_be_empty, struct profile *profile) {
    bool has_selected = false;
    ARRAY_FOR_EACH(thread, &profile->threads) {
        thread->is_selected = passes_process(filter, profile, thread) &&
                              passes_globs(&filter->thread_globs, thread->name);
        has_selected |= thread->is_selected;
    }
    if (filter_chooses_threads(filter) && !has_selected && !may_be_empty)
        fail_without_threads(filter, profile);

    bool *keep = allocate(profile->entries.count, sizeof(bool));
    for (uint32_t i = 0; i < profile->entries.count; i++)
        keep[i] = profile->threads.items[profile->entries.items[i].thread].is_selected;
    profile_keep_entries(profile, keep);
    free(keep);

    if (filter_has_range(filter) && profile->entries.count == 0 && !may_be_empty)
        fail("no sample lies within --from and --to; the recording runs from %s to %s",
             text_duration(profile->start_at_ns), text_duration(profile->end_at_ns));
    if (profile->start_at_ns < filter->from_ns)
        profile->start_at_ns = filter->from_ns;
    if (profile->end_at_ns > filter->to_ns)
        profile->end_at_ns = filter->to_ns;
    if (profile->end_at_ns < profile->start_at_ns)
        profile->end_at_ns = profile->start_at_ns;
}

static bool matches(const pattern_array *patterns, const struct function *function) {
    ARRAY_FOR_EACH(pattern, patterns)
        if (regexec(pattern->compiled, function->name, 0, NULL, 0) == 0 ||
            regexec(pattern->compiled, function->plain_name, 0, NULL, 0) == 0)
            return true;
    return false;
}

// Returns, for each stack, whether one of its frames matches.
static bool *match_stacks(const pattern_array *patterns, const struct profile *profile) {
    bool *function_matches = allocate(profile->functions.count, sizeof(bool));
    for (uint32_t i = 0; i < profile->functions.count; i++)
        function_matches[i] = matches(patterns, &profile->functions.items[i]);
    bool *stack_matches = allocate(profile->stacks.count, sizeof(bool));
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        stack_matches[i] = function_matches[profile_leaf(profile, i)->function] ||
                           (parent != NONE && stack_matches[parent]);
    }
    free(function_matches);
    return stack_matches;
}

static const char *describe_nothing_left(const struct filter *filter, bool has_focused) {
    if (has_focused)
        return "--ignore drops every sample";
    const char *problem = "no function matches";
    ARRAY_FOR_EACH(pattern, &filter->focus)
        problem = text_format("%s --focus '%s'", problem, pattern->text);
    return problem;
}

static const char *list_hottest(const struct profile *profile, const char *problem,
                                struct ranking *choices) {
    ARRAY_FOR_EACH(entry, &profile->entries) {
        uint32_t stack = profile_self_stack(profile, entry->stack);
        add_choice(choices, profile_leaf_function(profile, stack)->name, entry->weight_ns);
    }
    return text_format("%s; the hottest functions are", problem);
}

void filter_stacks(const struct filter *filter, bool may_be_empty, struct profile *profile) {
    if (filter->focus.count == 0 && filter->ignore.count == 0)
        return;
    bool *is_focused = match_stacks(&filter->focus, profile);
    bool *is_ignored = match_stacks(&filter->ignore, profile);
    bool *keep = allocate(profile->entries.count, sizeof(bool));
    bool has_focused = false, has_ignored = false, has_kept = false;
    for (uint32_t i = 0; i < profile->entries.count; i++) {
        uint32_t stack = profile->entries.items[i].stack;
        bool passes_focus = filter->focus.count == 0 || is_focused[stack];
        keep[i] = passes_focus && !is_ignored[stack];
        has_focused |= passes_focus;
        has_ignored |= is_ignored[stack];
        has_kept |= keep[i];
    }
    if (!may_be_empty && !has_kept && (has_focused || filter->focus.count > 0)) {
        struct ranking choices = {0};
        const char *problem = describe_nothing_left(filter, has_focused);
        fail_with_choices(list_hottest(profile, problem, &choices), &choices);
    }
    if (!may_be_empty && !has_ignored)
        ARRAY_FOR_EACH(pattern, &filter->ignore)
            profile_warn(profile, text_format("no function matches --ignore '%s'", pattern->text));
    profile_keep_entries(profile, keep);
    free(keep);
    free(is_ignored);
    free(is_focused);
}
