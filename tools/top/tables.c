#include "top/tables.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/calls.h"
#include "analysis/ranking.h"

static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = hash_pair(hash, (unsigned char)*text);
    return hash;
}

static struct row row_named(const char *name, const char *place) {
    return (struct row){.key = hash_text(hash_pair(hash_text(0, name), 0), place) | 1,
                        .name = name,
                        .place = place};
}

static struct row row_of_function(const struct profile *profile, const struct function *function) {
    if (function->kind != FUNCTION_RUNTIME || !function->file[0])
        return row_named(function->name, profile_module_name(profile, function));
    const char *file = text_from(text_base_name(function->file));
    // Only Python gives the line at which a function begins.
    struct row row =
        row_named(function->name, function->language == LANGUAGE_PYTHON && function->line
                                      ? text_format("%s:%" PRIu32, file, function->line)
                                      : file);
    row.key = hash_text(row.key, function->file) | 1;
    return row;
}

// It lasts through a new name, an exec and a new log.
static uint64_t key_of_thread(const struct profile *source, uint32_t index) {
    const struct thread *thread = &source->threads.items[index];
    return hash_pair(profile_process_of(source, thread)->pid, thread->tid) | 1;
}

static struct row row_of_thread(const struct profile *source, uint32_t index) {
    const struct thread *thread = &source->threads.items[index];
    const struct image *image = profile_image_of(source, thread);
    uint32_t pid = profile_process_of(source, thread)->pid;
    struct row row =
        row_named(text_format("%s (tid %" PRIu32 ")", thread->name[0] ? thread->name : image->name,
                              thread->tid),
                  text_format("%s (pid %" PRIu32 ")", image->name, pid));
    row.key = key_of_thread(source, index);
    return row;
}

// Fills `chosen` with the entries that the functions' table is to have.
static void list_threads(row_array *rows, const struct snapshot *snapshot, const struct view *view,
                         struct profile *chosen) {
    struct map row_index = {0}, newest = {0}; // by key; the second gives the thread that names it
    ARRAY_FOR_EACH(entry, &snapshot->profile.entries) {
        if (entry->thread == NONE)
            continue;
        uint32_t *thread = map_slot(&newest, key_of_thread(snapshot->source, entry->thread), 0);
        *thread = *thread == NONE || *thread < entry->thread ? entry->thread : *thread;
    }
    ARRAY_FOR_EACH(entry, &snapshot->profile.entries) {
        uint64_t key = 0;
        if (entry->thread != NONE) {
            key = key_of_thread(snapshot->source, entry->thread);
            uint32_t *index = map_slot(&row_index, key, 0);
            if (*index == NONE)
                *index =
                    ARRAY_PUSH(rows, row_of_thread(snapshot->source, map_get(&newest, key, 0)));
            struct row *row = &rows->items[*index];
            row->total_ns += entry->weight;
            row->self_ns += entry_is_on_cpu(entry) ? entry->weight : 0;
        }
        if ((!view->thread.key || view->thread.key == key) &&
            (!view->hides_waiting || entry_is_on_cpu(entry)))
            profile_add_entry(chosen, entry);
    }
    map_deinit(&row_index);
    map_deinit(&newest);
}

// Returns a row for each of the profile's functions. The caller frees it.
static struct row *weigh_functions(const struct profile *profile) {
    struct call_tree tree;
    call_tree_init(&tree, profile, CALLS_EXACT);
    struct function_time *times = function_times(profile, &tree);
    struct row *rows = allocate(profile->functions.count, sizeof *rows);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        rows[i] = row_of_function(profile, &profile->functions.items[i]);
        rows[i].self_ns = times[i].self;
        rows[i].total_ns = times[i].total;
        rows[i].waiting_ns =
            times[i].by_state[LOG_STATE_WAITING] + times[i].by_state[LOG_STATE_RUNNABLE];
        rows[i].is_guess = is_mostly_guessed(times[i].guessed, times[i].total);
    }
    free(times);
    call_tree_deinit(&tree);
    return rows;
}

// Steps towards the root for as long as the function's key is, or is not, this one.
static uint32_t climb(const struct profile *profile, const struct row *functions, uint32_t stack,
                      uint64_t key, bool while_equal) {
    while (stack != NONE &&
           (functions[profile_leaf(profile, stack)->function].key == key) == while_equal)
        stack = profile_parent(profile, stack);
    return stack;
}

// A stack counts once, for the innermost call. A function that calls itself is not its own caller.
static void list_callers(row_array *rows, const struct profile *profile,
                         const struct row *functions, const struct view *view) {
    struct ranking callers = {0};
    ARRAY_FOR_EACH(entry, &profile->entries) {
        uint32_t stack = climb(profile, functions, entry->stack, view->callees[0].key, false);
        for (uint32_t i = 0; i < view->callee_count && stack != NONE; i++) {
            uint32_t caller = climb(profile, functions, stack, view->callees[i].key, true);
            stack = caller == stack ? NONE : caller;
        }
        if (stack != NONE)
            ranking_add(&callers, profile_leaf(profile, stack)->function, 0, 0, entry->weight);
    }
    ARRAY_FOR_EACH(caller, &callers.rows) {
        struct row row = functions[caller->first];
        row.self_ns = caller->weight;
        row.waiting_ns = 0;
        ARRAY_PUSH(rows, row);
    }
    ranking_deinit(&callers);
}

static int compare_names(const void *left_row, const void *right_row) {
    const struct row *left = left_row, *right = right_row;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->place, right->place);
}

static int compare_self(const void *left_row, const void *right_row) {
    const struct row *left = left_row, *right = right_row;
    int order = COMPARE(right->self_ns, left->self_ns);
    order = order ? order : COMPARE(right->total_ns, left->total_ns);
    return order ? order : compare_names(left, right);
}

static int compare_total(const void *left_row, const void *right_row) {
    const struct row *left = left_row, *right = right_row;
    int order = COMPARE(right->total_ns, left->total_ns);
    return order ? order : compare_self(left, right);
}

void tables_init(struct tables *tables, const struct snapshot *snapshot, const struct view *view) {
    static int (*const comparisons[SORT_ORDER_COUNT])(const void *, const void *) = {
        [SORT_BY_SELF] = compare_self,
        [SORT_BY_TOTAL] = compare_total,
        [SORT_BY_NAME] = compare_names};
    *tables = (struct tables){0};
    if (snapshot->profile.entries.count == 0)
        return;
    struct profile chosen = profile_without_entries(&snapshot->profile);
    list_threads(&tables->rows[PANE_THREADS], snapshot, view, &chosen);
    tables->weight = chosen.weight;
    struct row *functions = weigh_functions(&chosen);
    row_array *rows = &tables->rows[PANE_FUNCTIONS];
    if (view->callee_count > 0)
        list_callers(rows, &chosen, functions, view);
    for (uint32_t i = 0; i < chosen.functions.count && view->callee_count == 0; i++)
        if (functions[i].total_ns > 0)
            ARRAY_PUSH(rows, functions[i]);
    free(functions);
    free(chosen.entries.items);

    ARRAY_KEEP(row, &tables->rows[view->pane],
               strcasestr(row->name, view->filter) || strcasestr(row->place, view->filter));
    for (int pane = 0; pane < PANE_COUNT; pane++)
        ARRAY_SORT(&tables->rows[pane], comparisons[view->order]);
}

void tables_deinit(struct tables *tables) {
    for (int pane = 0; pane < PANE_COUNT; pane++)
        free(tables->rows[pane].items);
    *tables = (struct tables){0};
}
