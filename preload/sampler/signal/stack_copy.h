// Finds the live part of the calling thread's stack, and its labels, and copies them. Signal
// context.
#ifndef SAMPLER_SIGNAL_STACK_COPY_H
#define SAMPLER_SIGNAL_STACK_COPY_H

#include "sampler/signal/state.h"

// Plans what PROFILE_STACKS asks for. `alternate` is the thread's alternate signal stack.
void stack_copy_plan(uintptr_t stack_pointer, const stack_t *alternate, struct copy_plan *plan);

// For a sample: takes out of the plan what the worker has already.
void stack_copy_use_mirror(struct copy_plan *plan);

// Fills in all of the capture but its registers. Never faults.
void stack_copy_take(const struct copy_plan *plan, struct capture *capture);

// The calling thread's labels, while its stack is in use down to `position`.
struct label_extent stack_copy_standing_labels(const struct label_stack *stack, uintptr_t position);

// Has the kernel try the 8 bytes at this address.
bool stack_copy_is_readable(uintptr_t address);

// Copies memory without ever faulting, and returns how many leading bytes it could read.
size_t stack_copy_safely(void *to, uintptr_t from, size_t bytes);

#endif
