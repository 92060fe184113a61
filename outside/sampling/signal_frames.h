// Finds the kernel's signal frame in a copy of an alternate stack. The bytes are untrusted.
#ifndef OUTSIDE_SAMPLING_SIGNAL_FRAMES_H
#define OUTSIDE_SAMPLING_SIGNAL_FRAMES_H

#include <stddef.h>
#include <sys/param.h>
#include <ucontext.h>

#include "common/events/capture.h"

// The part of a context that libc and the kernel agree on.
#define SIGNAL_CONTEXT_BYTES                                 \
    MAX(offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t), \
        offsetof(ucontext_t, uc_mcontext) + MIN(sizeof(mcontext_t), 512))

struct signal_frame {
    uintptr_t address, stack_top; // of its context, and of the alternate stack
    uintptr_t interrupted_stack_pointer;
    ucontext_t context;
};

// The copy begins at `stack_pointer`. Only a frame that has interrupted `own_stack` counts.
bool signal_frames_search(const uint8_t *bytes, size_t size, uintptr_t stack_pointer,
                          struct stack_range own_stack, struct signal_frame *frame);

#endif
