// Adds the frames of a language runtime to a capture of the calling thread. Signal context.
#ifndef SAMPLER_SIGNAL_RUNTIME_COPY_H
#define SAMPLER_SIGNAL_RUNTIME_COPY_H

#include "common/runtimes/base/tried_pages.h"
#include "common/settings/settings.h"
#include "sampler/signal/state.h"

// NULL unless there is a runtime whose frames are wanted.
static inline struct runtime_board *runtime_copy_board(void) {
    struct runtime_board *board = atomic_load(&sampling.runtime);
    return board && (recording.settings.stacks & STACKS_LABELS) ? board : NULL;
}

static inline bool runtime_copy_is_wanted(void) { return runtime_copy_board() != NULL; }

// How many bytes of stack could be copied in the time that the next read is likely to take.
size_t runtime_copy_cost_bytes(void);

// Reads the frames into the plan. Returns a claim, perhaps NULL, to end once the plan is taken.
// `interrupted` is NULL outside the signal handler.
struct room_claim *runtime_copy_begin(struct copy_plan *plan, const ucontext_t *interrupted);
void runtime_copy_end(struct room_claim *claim);

// The same without a capture, for a runtime that needs no stack. The frames may be NULL, and so
// may `in_place`; see struct snapshot_source.
struct room_claim *runtime_copy_begin_alone(struct tried_pages *in_place,
                                            const struct runtime_frames **frames);

// For a thread that jumps out of a capture.
void runtime_copy_abandon(void);

#endif
