// Finds the live part of the calling thread's stack, and its labels, and copies them. Signal
// context.
#ifndef SAMPLER_SIGNAL_STACK_COPY_H
#define SAMPLER_SIGNAL_STACK_COPY_H

#include "channel/capture.h"
#include "sampler/signal/state.h"

struct copy_plan {
    struct label_extent labels[LABEL_OWNER_COUNT];
    struct capture_segment segments[CAPTURE_MAX_SEGMENTS];
    uint8_t segment_count;
    size_t total_bytes;
    struct mirror *mirror; // NULL unless it is used
    uint64_t same_blocks;
};

// Plans what PROFILE_STACKS asks for. `alternate` is the thread's alternate signal stack.
void stack_copy_plan(uintptr_t stack_pointer, const stack_t *alternate, struct copy_plan *plan);

// For a sample: takes out of the plan what the worker has already.
void stack_copy_use_mirror(struct copy_plan *plan);

// Fills in the capture's labels, generation and segments, which may come out shorter than planned.
// Never faults.
void stack_copy_take(const struct copy_plan *plan, struct capture *capture);

// Copies memory without ever faulting, and returns how many leading bytes it could read.
size_t stack_copy_safely(void *to, uintptr_t from, size_t bytes);

#endif
