// Stacks of which another thread takes pages away, as a fiber library does that carves its stacks
// and their guards out of a thread's own.
//
// The handler tries each page of its thread's stack and then reads it directly, which would fault
// if the page went in between. So once another thread is about to do that, only the kernel copies
// this stack. Async-signal-safe.
#ifndef SAMPLER_SHARED_STACKS_H
#define SAMPLER_SHARED_STACKS_H

#include <stdint.h>

// Before any system call, with its first three arguments. Leaves errno alone.
void shared_stacks_before_call(long number, uintptr_t start, uintptr_t bytes, int how);

#endif
