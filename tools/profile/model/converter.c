#include "profile/model/converter.h"

#include <string.h>

#include "base/text.h"
#include "profile/model/plumbing.h"

// What a site adds to a stack. Zeroed until it is first needed.
struct site_frames {
    uint32_t first, count;
    bool is_plain_code; // neither a label nor the profiler's
    bool is_folded;
    struct frame_run kept; // below a Python frame, once it is folded
};

void converter_init(struct converter *self, const struct recording *recording,
                    struct assembly_options options, struct profile *profile) {
    *self = (struct converter){
        .recording = recording,
        .options = options,
        .profile = profile,
        .functions.profile = profile,
        .empty = text_from(""),
        .site_frames = allocate(2 * (size_t)recording->sites.count, sizeof(struct site_frames)),
    };
    ARRAY_FOR_EACH(parent, &recording->stacks.head_parents)
        if (*parent != NONE)
            bit_set_add(&self->forks, *parent);
}

void converter_finish(struct converter *self) {
    function_table_finish(&self->functions);
    map_deinit(&self->frame_of_bracketed);
    bit_set_deinit(&self->forks);
    map_deinit(&self->converted);
    free(self->conversions.items);
    free(self->site_frames);
    free(self->path.items);
}

static inline uint32_t push_frame(struct converter *self, uint32_t parent, uint32_t frame) {
    return trie_child(&self->profile->stacks, parent, frame);
}

uint32_t converter_push_bracketed(struct converter *self, uint32_t parent, enum function_kind kind,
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
static uint32_t frame_count_of(const struct converter *self, const struct site *site) {
    uint32_t count = 1;
    for (; count < site->place_count && !self->options.no_inline; count++) {
        const struct place *place = &self->recording->places.items[site->first_place + count];
        if (text_starts_with(place->symbol, "prof_") &&
            (is_api_header(place->declared_file) || is_api_header(place->file)))
            break;
    }
    return count;
}

static uint32_t add_frames(struct converter *self, const struct site *site, bool is_guess) {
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

bool converter_is_in_module(const struct converter *self, uint32_t raw_stack, uint32_t flag) {
    uint32_t site = recording_leaf_site(self->recording, raw_stack);
    uint32_t module = site == NONE ? NONE : self->recording->sites.items[site].module;
    return module != NONE && (self->profile->modules.items[module].flags & flag);
}

// How many frames of the code at `site` stand above a label: those that were also running where it
// was pushed. An inlined function is the same one when the same line called it.
static uint32_t frames_above(const struct converter *self, const struct site *site,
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
static struct conversion push_label(struct converter *self, struct conversion onto,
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

static struct site_frames *frames_of(const struct converter *self, uint32_t raw_frame) {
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

static struct frame_run below_python(struct converter *self, const struct conversion *onto,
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

static inline void push_code(struct converter *self, struct conversion *onto, uint32_t raw_frame) {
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
static struct conversion push_site(struct converter *self, struct conversion onto,
                                   uint32_t raw_stack) {
    uint32_t raw_frame = trie_value(&self->recording->stacks, raw_stack);
    const struct site *site =
        raw_frame == NONE ? NULL : &self->recording->sites.items[raw_frame_site(raw_frame)];
    onto.has_guess |= raw_frame_is_guess(raw_frame);
    if (!site ||
        (site->place_count == 0 && converter_is_in_module(self, raw_stack, LOG_MODULE_GENERATED))) {
        onto.stack = converter_push_bracketed(self, onto.stack, FUNCTION_UNKNOWN, "[unknown]");
        onto.loose_count = 0;
        return onto;
    }
    struct site_frames *frames = frames_of(self, raw_frame);
    if (frames->count == 0)
        *frames = (struct site_frames){
            .first = add_frames(self, site, raw_frame_is_guess(raw_frame)),
            .count = frame_count_of(self, site),
            .is_plain_code = site->module != NONE &&
                             !converter_is_in_module(self, raw_stack, LOG_MODULE_PROFILER)};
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
static bool is_kept(const struct converter *self, uint32_t raw) {
    enum { KEPT_ONE_IN = 256 };
    return raw % KEPT_ONE_IN == 0 || bit_set_has(&self->forks, raw);
}

struct conversion converter_convert_callers(struct converter *self, uint32_t root, uint32_t raw) {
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
        else if (!converter_is_in_module(self, raw, LOG_MODULE_PROFILER))
            result = push_site(self, result, raw);
        if (is_kept(self, raw))
            *map_slot(&self->converted, root, raw) = ARRAY_PUSH(&self->conversions, result);
    }
    return result;
}

struct conversion converter_convert(struct converter *self, uint32_t root, uint32_t raw) {
    enum { MOST_OWN_FRAMES = 32 };
    uint32_t own_frames[MOST_OWN_FRAMES], own_count = 0;
    for (; raw != NONE && own_count < MOST_OWN_FRAMES &&
           converter_is_in_module(self, raw, LOG_MODULE_PROFILER);
         raw = trie_parent(&self->recording->stacks, raw))
        own_frames[own_count++] = raw;
    struct conversion result = converter_convert_callers(self, root, raw);
    while (own_count > 0)
        result = push_site(self, result, own_frames[--own_count]);
    return result;
}
