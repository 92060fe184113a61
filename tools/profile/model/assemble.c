#include "profile/model/assemble.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/model/plumbing.h"

static uint32_t push_empty(struct converter *self, uint32_t root, bool is_labels_only) {
    return is_labels_only ? converter_push_bracketed(self, root, FUNCTION_NO_LABEL, "[no label]")
                          : converter_push_bracketed(self, root, FUNCTION_UNKNOWN, "[unknown]");
}

// What stands above all of a thread's stacks.
static uint32_t root_of(struct converter *self, uint32_t index) {
    if (!self->options.by_thread)
        return NONE;
    const struct thread *thread = &self->profile->threads.items[index];
    const char *process_label = profile_image_of(self->profile, thread)->label;
    return converter_push_bracketed(
        self, converter_push_bracketed(self, NONE, FUNCTION_OWNER, process_label), FUNCTION_OWNER,
        thread->label);
}

// The name of the subject at the leaf of a recorded stack, or NULL.
static const char *subject_of(const struct recording *recording, uint32_t raw) {
    uint32_t site = raw == NONE ? NONE : recording_leaf_site(recording, raw);
    return site != NONE && recording->sites.items[site].is_subject
               ? recording->places.items[recording->sites.items[site].first_place].symbol
               : NULL;
}

enum { MOST_KERNEL_DEPTH = 128 };

// Takes the kernel's functions off the leaf end of a recorded stack. Their names come leaf first.
static size_t take_kernel_frames(const struct recording *recording, uint32_t *raw,
                                 const char *names[MOST_KERNEL_DEPTH]) {
    size_t count = 0;
    for (; *raw != NONE && count < MOST_KERNEL_DEPTH;
         *raw = trie_parent(&recording->stacks, *raw)) {
        uint32_t site = recording_leaf_site(recording, *raw);
        if (site == NONE || !(recording->sites.items[site].label_flags & LOG_LABEL_OF_KERNEL))
            break;
        names[count++] = recording->places.items[recording->sites.items[site].first_place].symbol;
    }
    return count;
}

static void assemble_entry(struct converter *self, struct entry *entry) {
    static const char *const state_names[] = {[LOG_STATE_KERNEL] = "[kernel]",
                                              [LOG_STATE_WAITING] = "[waiting]",
                                              [LOG_STATE_RUNNABLE] = "[runnable]"};
    static const char *const kind_names[] = {[ENTRY_LOST] = "[lost]",
                                             [ENTRY_LOADING] = "[exec and loader]",
                                             [ENTRY_NOT_SAMPLED] = "[not sampled]"};
    uint32_t root = root_of(self, entry->thread);
    if (entry->kind != ENTRY_SAMPLED) {
        entry->stack =
            converter_push_bracketed(self, root, FUNCTION_NO_STACK, kind_names[entry->kind]);
        if (entry->state == LOG_STATE_KERNEL)
            entry->stack = converter_push_bracketed(self, entry->stack, FUNCTION_STATE,
                                                    state_names[entry->state]);
        return;
    }
    if (entry->walk_end != LOG_WALK_WHOLE)
        root = converter_push_bracketed(self, root, FUNCTION_TRUNCATED, "[truncated]");
    const char *kernel_names[MOST_KERNEL_DEPTH];
    size_t kernel_count = take_kernel_frames(self->recording, &entry->stack, kernel_names);
    const char *subject = subject_of(self->recording, entry->stack);
    if (subject)
        entry->stack = trie_parent(&self->recording->stacks, entry->stack);
    struct conversion result = converter_convert(self, root, entry->stack);
    bool has_state = entry->state != LOG_STATE_USER && entry->state < COUNT_OF(state_names);
    bool is_labels_only = self->profile->setups.items[entry->setup].is_labels_only &&
                          entry->walk_end == LOG_WALK_WHOLE;
    if (result.stack == root && (is_labels_only || !has_state))
        result.stack = push_empty(self, root, is_labels_only);
    if (has_state && entry->kernel_work && subject)
        result.stack = converter_push_bracketed(self, result.stack, FUNCTION_SUBJECT, subject);
    if (has_state && entry->kernel_work)
        result.stack =
            converter_push_bracketed(self, result.stack, FUNCTION_KERNEL,
                                     self->recording->kernel_work.items[entry->kernel_work - 1]);
    while (has_state && kernel_count > 0)
        result.stack = converter_push_bracketed(self, result.stack, FUNCTION_KERNEL,
                                                kernel_names[--kernel_count]);
    if (has_state)
        result.stack =
            converter_push_bracketed(self, result.stack, FUNCTION_STATE, state_names[entry->state]);
    entry->stack = result.stack;
    entry->has_guess = result.has_guess;
}

static void assemble_heap_site(struct converter *self, struct heap_site *site) {
    struct entry entry = {.thread = site->thread,
                          .stack = site->stack,
                          .setup = site->setup,
                          .walk_end = site->walk_end};
    assemble_entry(self, &entry);
    site->has_guess = entry.has_guess;
    site->stack = site->source == LOG_HEAP_MAPPING
                      ? converter_push_bracketed(self, entry.stack, FUNCTION_STATE, "[mapping]")
                      : entry.stack;
}

// A language's ways to call malloc say no more than malloc itself would.
static void drop_allocator_frames(const struct profile *profile, struct heap_site *site) {
    static const char *const names[] = {"operator new",
                                        "std::__new_allocator<",
                                        "__gnu_cxx::new_allocator<",
                                        "std::allocator<",
                                        "std::allocator_traits<",
                                        "std::__1::allocator<",
                                        "std::__1::allocator_traits<",
                                        "std::__1::__libcpp_allocate",
                                        "std::__1::__libcpp_operator_new",
                                        "__rust_alloc",
                                        "__rust_realloc",
                                        "__rdl_",
                                        "__rustc::__r",
                                        "alloc::alloc::",
                                        "<alloc::alloc::",
                                        "std::sys::unix::alloc::",
                                        "std::sys::alloc::",
                                        NULL};
    while (profile_parent(profile, site->stack) != NONE &&
           text_starts_with_any(profile_leaf_function(profile, site->stack)->name, names))
        site->stack = profile_parent(profile, site->stack);
}

static void assemble_backtrace(struct converter *self, struct backtrace *backtrace) {
    if (!backtrace->is_taken)
        return;
    uint32_t root = NONE;
    if (backtrace->walk_end != LOG_WALK_WHOLE)
        root = converter_push_bracketed(self, root, FUNCTION_TRUNCATED, "[truncated]");
    backtrace->stack = converter_convert_callers(self, root, backtrace->stack).stack;
    if (backtrace->stack == NONE)
        backtrace->stack = push_empty(self, NONE, backtrace->is_labels_only);
}

// Only what a marker leads to has been named.
static void assemble_markers(struct converter *self) {
    struct profile *profile = self->profile;
    bool *is_used = allocate(profile->causes.count, sizeof(bool));
    ARRAY_FOR_EACH(marker, &profile->markers) {
        assemble_backtrace(self, &marker->backtrace);
        if (marker->cause != NONE)
            is_used[marker->cause] = true;
    }
    for (uint32_t i = 0; i < profile->causes.count; i++)
        if (is_used[i])
            assemble_backtrace(self, &profile->causes.items[i].backtrace);
        else
            profile->causes.items[i].backtrace = (struct backtrace){.stack = NONE};
    free(is_used);
}

static void assemble_wait_site(struct converter *self, struct wait_site *site) {
    if (site->role == ROLE_WAITER || site->is_unknown)
        site->unknown_stack = converter_push_bracketed(self, root_of(self, site->thread),
                                                       FUNCTION_NO_STACK, "[unknown holder]");
    if (site->is_unknown) {
        site->stack = site->unknown_stack;
        return;
    }
    // A thread that is seen in passing may be in a hook, whose time this is not.
    while (site->stack != NONE && converter_is_in_module(self, site->stack, LOG_MODULE_PROFILER))
        site->stack = trie_parent(&self->recording->stacks, site->stack);
    struct entry entry = {.thread = site->thread,
                          .stack = site->stack,
                          .setup = site->setup,
                          .kind = site->role == ROLE_LOST ? ENTRY_LOST : ENTRY_SAMPLED,
                          .walk_end = site->walk_end};
    assemble_entry(self, &entry);
    site->stack = entry.stack;
    site->has_guess = entry.has_guess;
}

static void name_variable(const struct converter *self, struct wait_variable *variable) {
    const struct site *site = &self->recording->sites.items[variable->site];
    variable->name = site->place_count > 0 ? self->recording->places.items[site->first_place].symbol
                                           : self->empty;
    if (variable->name[0])
        return;
    variable->module = self->profile->modules.items[site->module].name;
    variable->name = text_format("%s+0x%" PRIx64, variable->module, site->address);
}

static void assemble_waits(struct converter *self) {
    struct waits *waits = &self->profile->waits;
    ARRAY_FOR_EACH(site, &waits->sites)
        assemble_wait_site(self, site);
    ARRAY_FOR_EACH(holder, &waits->holders) {
        holder->stack = converter_convert_callers(self, NONE, holder->stack).stack;
        holder->taken = converter_convert_callers(self, NONE, holder->taken).stack;
    }
    ARRAY_FOR_EACH(variable, &waits->variables)
        name_variable(self, variable);
}

static void divide_stacks(struct profile *profile) {
    struct trie *stacks = &profile->stacks;
    ARRAY_FOR_EACH(entry, &profile->entries) {
        trie_end_stretch(stacks, entry->stack);
        trie_end_stretch(stacks, profile_self_stack(profile, entry->stack));
    }
    ARRAY_FOR_EACH(site, &profile->heap.sites) {
        drop_allocator_frames(profile, site);
        trie_end_stretch(stacks, site->stack);
        trie_end_stretch(stacks, profile_self_stack(profile, site->stack));
    }
    ARRAY_FOR_EACH(site, &profile->waits.sites) {
        trie_end_stretch(stacks, site->unknown_stack);
        uint32_t at = site->stack;
        for (int i = 0; i <= MOST_LOCKING_FRAMES && at != NONE; i++, at = trie_parent(stacks, at))
            trie_end_stretch(stacks, at);
    }
    ARRAY_FOR_EACH(stall, &profile->stalls)
        for (uint32_t i = 0; i < stall->part_count; i++)
            trie_end_stretch(stacks, profile->stall_parts.items[stall->first_part + i].stack);
    ARRAY_FOR_EACH(marker, &profile->markers) {
        trie_end_stretch(stacks, marker->backtrace.stack);
        trie_end_stretch(stacks, profile_cause_stack(profile, marker));
    }
    trie_divide(stacks);
}

void assemble_profile(const struct recording *recording, struct assembly_options options,
                      struct profile *profile) {
    struct converter self;
    converter_init(&self, recording, options, profile);
    ARRAY_FOR_EACH(entry, &profile->entries)
        assemble_entry(&self, entry);
    ARRAY_FOR_EACH(stall, &profile->stalls)
        for (uint32_t i = 0; i < stall->part_count; i++)
            assemble_entry(&self, &profile->stall_parts.items[stall->first_part + i]);
    ARRAY_FOR_EACH(site, &profile->heap.sites)
        assemble_heap_site(&self, site);
    assemble_waits(&self);
    assemble_markers(&self);
    converter_finish(&self);
    mark_python_modules(profile);
    mark_java_modules(profile);
    divide_stacks(profile);
}
