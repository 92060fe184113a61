// Finds the live part of an interrupted thread's stack and copies it. Signal context.
#ifndef SAMPLER_SIGNAL_STACK_COPY_H
#define SAMPLER_SIGNAL_STACK_COPY_H

#include "channel/capture.h"
#include "sampler/signal/state.h"

struct copy_plan {
    struct capture_segment segments[CAPTURE_MAX_SEGMENTS];
    uint8_t segment_count;
    size_t total_bytes;
};

void stack_copy_plan(const ucontext_t *context, struct copy_plan *plan);

// Fills in the capture's segments, which may come out shorter than planned. Never faults.
void stack_copy_take(const struct copy_plan *plan, struct capture *capture);

// Copies memory without ever faulting, and returns how many leading bytes it could read.
size_t stack_copy_safely(void *to, uintptr_t from, size_t bytes);

#endif
