// Converts one recorded stack into a stack of the profile: inlined frames are unfolded, labels are
// put among them, and the profiler's wrappers are hidden.
#ifndef PROFILE_MODEL_CONVERTER_H
#define PROFILE_MODEL_CONVERTER_H

#include "profile/model/functions.h"
#include "profile/model/recording.h"

struct assembly_options {
    bool by_thread;         // process and thread become root frames
    bool no_inline;         // inlined code counts as the function that it is in
    bool shows_interpreter; // Python's own frames are not folded away
};

struct conversion {
    uint32_t stack;
    uint32_t code_site;   // the last one
    uint32_t loose_count; // of its inlined frames: those at the stack's end, with no label below
    uint32_t interpreter; // its module or NONE, once the stack has a Python frame
    bool has_guess, has_python;
};

struct converter {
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

void converter_init(struct converter *self, const struct recording *recording,
                    struct assembly_options options, struct profile *profile);

// Gives the functions their final names, and releases the converter.
void converter_finish(struct converter *self);

// Adds a frame that is not code.
uint32_t converter_push_bracketed(struct converter *self, uint32_t parent, enum function_kind kind,
                                  const char *name);

// Whether the leaf of a recorded stack lies in a module with this flag.
bool converter_is_in_module(const struct converter *self, uint32_t raw_stack, uint32_t flag);

// Converts a recorded stack, leaving out the profiler's frames.
struct conversion converter_convert_callers(struct converter *self, uint32_t root, uint32_t raw);

// The profiler's frames are mere wrappers, except at the leaf end, where the time is its own.
struct conversion converter_convert(struct converter *self, uint32_t root, uint32_t raw);

#endif
