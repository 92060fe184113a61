#include "profile/model/assemble.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "profile/model/functions.h"
#include "profile/model/plumbing.h"

struct conversion {
    uint32_t stack;
    uint32_t code_site;   // the last one
    uint32_t loose_count; // of its inlined frames: those at the stack's end, with no label below
    uint32_t interpreter; // its module or NONE, once the stack has a Python frame
    bool has_guess, has_python;
};

// What a site adds to a stack. Zeroed until it is first needed.
struct site_frames {
    uint32_t first, count;
    bool is_plain_code; // neither a label nor the profiler's
    bool is_folded;
    struct frame_run kept; // below a Python frame, once it is folded
};

struct assembler {
    const struct recording *recording;
    struct assembly_options options;
    struct profile *profile;
    const char *empty;
    struct function_table functions;
    struct map frame_of_bracketed; // (kind, name)
    struct bit_set forks;          // of the recorded stacks
    struct map converted;          // (root, raw stack) -> position in `conversions`
    ARRAY(struct conversion) conversions;
    struct site_frames *site_frames; // two for each site: certain, and guessed
    index_array path;
};

static inline uint32_t push_frame(struct assembler *self, uint32_t parent, uint32_t frame) {
    return trie_child(&self->profile->stacks, parent, frame);
}

// Adds a frame that is not code.
static uint32_t push_bracketed(struct assembler *self, uint32_t parent, enum function_kind kind,
                               const char *name) {
    name = text_from(name);
    uint32_t *frame = map_slot(&self->frame_of_bracketed, kind, text_key(name));
    if (*frame == NONE) {
        uint32_t function = function_table_add(&self->functions, kind, name, NONE);
        *frame = ARRAY_PUSH(&self->profile->frames,
                            {.function = function, .module = NONE, .file = self->empty});
    }
    return push_frame(self, parent, *frame);
}

static bool is_api_header(const char *path) {
    return strcmp(text_base_name(path), "libprof.h") == 0;
}

// Leaves out what the API's header inlines into the program, and whatever that inlines in turn.
static uint32_t frame_count_of(const struct assembler *self, const struct site *site) {
    uint32_t count = 1;
    for (; count < site->place_count && !self->options.no_inline; count++) {
        const struct place *place = &self->recording->places.items[site->first_place + count];
        if (text_starts_with(place->symbol, "prof_") &&
            (is_api_header(place->declared_file) || is_api_header(place->file)))
            break;
    }
    return count;
}

static uint32_t add_frames(struct assembler *self, const struct site *site, bool is_guess) {
    uint32_t first = self->profile->frames.count;
    for (uint32_t depth = 0, count = frame_count_of(self, site); depth < count; depth++) {
        struct place place = {.symbol = self->empty, .file = self->empty};
        if (site->place_count > 0)
            place = self->recording->places.items[site->first_place + depth];
        uint32_t function = function_table_find(&self->functions, site, &place, depth);
        ARRAY_PUSH(&self->profile->frames, {.function = function,
                                            .module = site->module,
                                            .address = site->address,
                                            .symbol_address = site->function_start,
                                            .file = place.file,
                                            .line = place.line,
                                            .inline_depth = depth,
                                            .is_guess = is_guess,
                                            .is_thumb = site->is_thumb});
    }
    return first;
}

static bool is_in_module(const struct assembler *self, uint32_t raw_stack, uint32_t flag) {
    uint32_t site = recording_leaf_site(self->recording, raw_stack);
    uint32_t module = site == NONE ? NONE : self->recording->sites.items[site].module;
    return module != NONE && (self->profile->modules.items[module].flags & flag);
}

// How many frames of the code at `site` stand above a label: those that were also running where it
// was pushed. An inlined function is the same one when the same line called it.
static uint32_t frames_above(const struct assembler *self, const struct site *site,
                             const struct site *label) {
    uint32_t count = frame_count_of(self, site);
    if (label->pushed_at == NONE || count == 1)
        return count;
    const struct site *push = &self->recording->sites.items[label->pushed_at];
    if (push->module != site->module || push->place_count == 0)
        return count;
    const struct place *here = &self->recording->places.items[site->first_place];
    const struct place *there = &self->recording->places.items[push->first_place];
    uint32_t shared = 1;
    while (shared < count && shared < push->place_count &&
           here[shared].symbol == there[shared].symbol &&
           here[shared - 1].line == there[shared - 1].line)
        shared++;
    return shared;
}

// Puts a label in among the inlined frames at the end of a stack, which follow each other in the
// table of frames.
static struct conversion push_label(struct assembler *self, struct conversion onto,
                                    const struct site *label, uint32_t frame) {
    if (onto.loose_count > 0) {
        const struct site *code = &self->recording->sites.items[onto.code_site];
        uint32_t below = frame_count_of(self, code) - frames_above(self, code, label);
        onto.loose_count = below < onto.loose_count ? below : onto.loose_count;
    }
    uint32_t first_loose = NONE;
    for (uint32_t i = 0; i < onto.loose_count; i++) {
        first_loose = profile_leaf_index(self->profile, onto.stack);
        onto.stack = profile_parent(self->profile, onto.stack);
    }
    onto.stack = push_frame(self, onto.stack, frame);
    for (uint32_t i = 0; i < onto.loose_count; i++)
        onto.stack = push_frame(self, onto.stack, first_loose + i);
    return onto;
}

static struct site_frames *frames_of(const struct assembler *self, uint32_t raw_frame) {
    return &self->site_frames[2 * (size_t)raw_frame_site(raw_frame) +
                              raw_frame_is_guess(raw_frame)];
}

// The native frame that a stack's first Python frame follows is the interpreter's.
static struct conversion enter_python(const struct profile *profile, struct conversion onto) {
    if (!onto.has_python)
        onto.interpreter = onto.stack == NONE ? NONE : profile_leaf(profile, onto.stack)->module;
    onto.has_python = true;
    onto.stack = plumbing_trim(profile, onto.stack, onto.interpreter);
    onto.loose_count = 0;
    return onto;
}

static struct frame_run below_python(struct assembler *self, const struct conversion *onto,
                                     struct site_frames *frames) {
    if (!frames->is_folded)
        frames->kept = plumbing_fold(
            self->profile, (struct frame_run){frames->first, frames->count}, onto->interpreter);
    frames->is_folded = true;
    return frames->kept.count == 0 &&
                   plumbing_is_entered(self->profile, onto->stack, frames->first, onto->interpreter)
               ? (struct frame_run){frames->first, 1}
               : frames->kept;
}

static inline void push_code(struct assembler *self, struct conversion *onto, uint32_t raw_frame) {
    struct site_frames *frames = frames_of(self, raw_frame);
    struct frame_run run = onto->has_python ? below_python(self, onto, frames)
                                            : (struct frame_run){frames->first, frames->count};
    onto->has_guess |= raw_frame_is_guess(raw_frame);
    onto->code_site = raw_frame_site(raw_frame);
    onto->loose_count = run.count == frames->count ? run.count - 1 : 0;
    for (uint32_t depth = 0; depth < run.count; depth++)
        onto->stack = push_frame(self, onto->stack, run.first + depth);
}

// Adds the frames for the leaf of a recorded stack.
static struct conversion push_site(struct assembler *self, struct conversion onto,
                                   uint32_t raw_stack) {
    uint32_t raw_frame = trie_value(&self->recording->stacks, raw_stack);
    const struct site *site =
        raw_frame == NONE ? NULL : &self->recording->sites.items[raw_frame_site(raw_frame)];
    onto.has_guess |= raw_frame_is_guess(raw_frame);
    if (!site || (site->place_count == 0 && is_in_module(self, raw_stack, LOG_MODULE_GENERATED))) {
        onto.stack = push_bracketed(self, onto.stack, FUNCTION_UNKNOWN, "[unknown]");
        onto.loose_count = 0;
        return onto;
    }
    struct site_frames *frames = frames_of(self, raw_frame);
    if (frames->count == 0)
        *frames = (struct site_frames){
            .first = add_frames(self, site, raw_frame_is_guess(raw_frame)),
            .count = frame_count_of(self, site),
            .is_plain_code =
                site->module != NONE && !is_in_module(self, raw_stack, LOG_MODULE_PROFILER)};
    if ((site->label_flags & (LOG_LABEL_OF_PYTHON | LOG_LABEL_OF_JAVASCRIPT)) &&
        !self->options.shows_interpreter)
        onto = enter_python(self->profile, onto);
    if (site->module == NONE)
        return push_label(self, onto, site, frames->first);
    push_code(self, &onto, raw_frame);
    return onto;
}

// Conversions are kept where recorded stacks fork, and often enough in between that little is done
// twice.
static bool is_kept(const struct assembler *self, uint32_t raw) {
    enum { KEPT_ONE_IN = 256 };
    return raw % KEPT_ONE_IN == 0 || bit_set_has(&self->forks, raw);
}

// Converts a recorded stack, leaving out the profiler's frames.
static struct conversion convert_callers(struct assembler *self, uint32_t root, uint32_t raw) {
    const struct trie *stacks = &self->recording->stacks;
    struct conversion result = {.stack = root};
    self->path.count = 0;
    for (; raw != NONE; raw = trie_parent(stacks, raw)) {
        uint32_t known = is_kept(self, raw) ? map_get(&self->converted, root, raw) : NONE;
        if (known < self->conversions.count) {
            result = self->conversions.items[known];
            break;
        }
        ARRAY_PUSH(&self->path, raw);
    }
    for (uint32_t i = self->path.count; i-- > 0;) {
        raw = self->path.items[i];
        uint32_t raw_frame = trie_value(stacks, raw);
        if (raw_frame != NONE && frames_of(self, raw_frame)->is_plain_code)
            push_code(self, &result, raw_frame);
        else if (!is_in_module(self, raw, LOG_MODULE_PROFILER))
            result = push_site(self, result, raw);
        if (is_kept(self, raw))
            *map_slot(&self->converted, root, raw) = ARRAY_PUSH(&self->conversions, result);
    }
    return result;
}

// The profiler's frames are mere wrappers, except at the leaf end, where the time is its own.
static struct conversion convert(struct assembler *self, uint32_t root, uint32_t raw) {
    enum { MOST_OWN_FRAMES = 32 };
    uint32_t own_frames[MOST_OWN_FRAMES], own_count = 0;
    for (;
         raw != NONE && own_count < MOST_OWN_FRAMES && is_in_module(self, raw, LOG_MODULE_PROFILER);
         raw = trie_parent(&self->recording->stacks, raw))
        own_frames[own_count++] = raw;
    struct conversion result = convert_callers(self, root, raw);
    while (own_count > 0)
        result = push_site(self, result, own_frames[--own_count]);
    return result;
}

static uint32_t push_empty(struct assembler *self, uint32_t root, bool is_labels_only) {
    return is_labels_only ? push_bracketed(self, root, FUNCTION_NO_LABEL, "[no label]")
                          : push_bracketed(self, root, FUNCTION_UNKNOWN, "[unknown]");
}

// What stands above all of a thread's stacks.
static uint32_t root_of(struct assembler *self, uint32_t index) {
    if (!self->options.by_thread)
        return NONE;
    const struct thread *thread = &self->profile->threads.items[index];
    const char *process_label = profile_image_of(self->profile, thread)->label;
    return push_bracketed(self, push_bracketed(self, NONE, FUNCTION_OWNER, process_label),
                          FUNCTION_OWNER, thread->label);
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

static void assemble_entry(struct assembler *self, struct entry *entry) {
    static const char *const state_names[] = {[LOG_STATE_KERNEL] = "[kernel]",
                                              [LOG_STATE_WAITING] = "[waiting]",
                                              [LOG_STATE_RUNNABLE] = "[runnable]"};
    static const char *const kind_names[] = {[ENTRY_LOST] = "[lost]",
                                             [ENTRY_LOADING] = "[exec and loader]",
                                             [ENTRY_NOT_SAMPLED] = "[not sampled]"};
    uint32_t root = root_of(self, entry->thread);
    if (entry->kind != ENTRY_SAMPLED) {
        entry->stack = push_bracketed(self, root, FUNCTION_NO_STACK, kind_names[entry->kind]);
        if (entry->state == LOG_STATE_KERNEL)
            entry->stack =
                push_bracketed(self, entry->stack, FUNCTION_STATE, state_names[entry->state]);
        return;
    }
    if (entry->walk_end != LOG_WALK_WHOLE)
        root = push_bracketed(self, root, FUNCTION_TRUNCATED, "[truncated]");
    const char *kernel_names[MOST_KERNEL_DEPTH];
    size_t kernel_count = take_kernel_frames(self->recording, &entry->stack, kernel_names);
    const char *subject = subject_of(self->recording, entry->stack);
    if (subject)
        entry->stack = trie_parent(&self->recording->stacks, entry->stack);
    struct conversion result = convert(self, root, entry->stack);
    bool has_state = entry->state != LOG_STATE_USER && entry->state < COUNT_OF(state_names);
    bool is_labels_only = self->profile->setups.items[entry->setup].is_labels_only &&
                          entry->walk_end == LOG_WALK_WHOLE;
    if (result.stack == root && (is_labels_only || !has_state))
        result.stack = push_empty(self, root, is_labels_only);
    if (has_state && entry->kernel_work && subject)
        result.stack = push_bracketed(self, result.stack, FUNCTION_SUBJECT, subject);
    if (has_state && entry->kernel_work)
        result.stack = push_bracketed(self, result.stack, FUNCTION_KERNEL,
                                      self->recording->kernel_work.items[entry->kernel_work - 1]);
    while (has_state && kernel_count > 0)
        result.stack =
            push_bracketed(self, result.stack, FUNCTION_KERNEL, kernel_names[--kernel_count]);
    if (has_state)
        result.stack =
            push_bracketed(self, result.stack, FUNCTION_STATE, state_names[entry->state]);
    entry->stack = result.stack;
    entry->has_guess = result.has_guess;
}

static void assemble_heap_site(struct assembler *self, struct heap_site *site) {
    struct entry entry = {.thread = site->thread,
                          .stack = site->stack,
                          .setup = site->setup,
                          .walk_end = site->walk_end};
    assemble_entry(self, &entry);
    site->has_guess = entry.has_guess;
    site->stack = site->source == LOG_HEAP_MAPPING
                      ? push_bracketed(self, entry.stack, FUNCTION_STATE, "[mapping]")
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

static void assemble_backtrace(struct assembler *self, struct backtrace *backtrace) {
    if (!backtrace->is_taken)
        return;
    uint32_t root = NONE;
    if (backtrace->walk_end != LOG_WALK_WHOLE)
        root = push_bracketed(self, root, FUNCTION_TRUNCATED, "[truncated]");
    backtrace->stack = convert_callers(self, root, backtrace->stack).stack;
    if (backtrace->stack == NONE)
        backtrace->stack = push_empty(self, NONE, backtrace->is_labels_only);
}

// Only what a marker leads to has been named.
static void assemble_markers(struct assembler *self) {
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

static void assemble_wait_site(struct assembler *self, struct wait_site *site) {
    if (site->role == ROLE_WAITER || site->is_unknown)
        site->unknown_stack = push_bracketed(self, root_of(self, site->thread), FUNCTION_NO_STACK,
                                             "[unknown holder]");
    if (site->is_unknown) {
        site->stack = site->unknown_stack;
        return;
    }
    // A thread that is seen in passing may be in a hook, whose time this is not.
    while (site->stack != NONE && is_in_module(self, site->stack, LOG_MODULE_PROFILER))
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

static void name_variable(const struct assembler *self, struct wait_variable *variable) {
    const struct site *site = &self->recording->sites.items[variable->site];
    variable->name = site->place_count > 0 ? self->recording->places.items[site->first_place].symbol
                                           : self->empty;
    if (variable->name[0])
        return;
    variable->module = self->profile->modules.items[site->module].name;
    variable->name = text_format("%s+0x%" PRIx64, variable->module, site->address);
}

static void assemble_waits(struct assembler *self) {
    struct waits *waits = &self->profile->waits;
    ARRAY_FOR_EACH(site, &waits->sites)
        assemble_wait_site(self, site);
    ARRAY_FOR_EACH(holder, &waits->holders) {
        holder->stack = convert_callers(self, NONE, holder->stack).stack;
        holder->taken = convert_callers(self, NONE, holder->taken).stack;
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
    struct assembler self = {
        .recording = recording,
        .options = options,
        .profile = profile,
        .functions.profile = profile,
        .empty = text_from(""),
        .site_frames = allocate(2 * (size_t)recording->sites.count, sizeof(struct site_frames)),
    };
    ARRAY_FOR_EACH(parent, &recording->stacks.head_parents)
        if (*parent != NONE)
            bit_set_add(&self.forks, *parent);
    ARRAY_FOR_EACH(entry, &profile->entries)
        assemble_entry(&self, entry);
    ARRAY_FOR_EACH(stall, &profile->stalls)
        for (uint32_t i = 0; i < stall->part_count; i++)
            assemble_entry(&self, &profile->stall_parts.items[stall->first_part + i]);
    ARRAY_FOR_EACH(site, &profile->heap.sites)
        assemble_heap_site(&self, site);
    assemble_waits(&self);
    assemble_markers(&self);
    function_table_finish(&self.functions);
    mark_python_modules(profile);
    mark_java_modules(profile);
    map_deinit(&self.frame_of_bracketed);
    bit_set_deinit(&self.forks);
    map_deinit(&self.converted);
    free(self.conversions.items);
    free(self.site_frames);
    free(self.path.items);
    divide_stacks(profile);
}
