#include "outside/sampling/signal_frames.h"

#include <string.h>

#include "machine.h"

// The processor's state lies above the context.
enum { MOST_FRAME_BYTES = 64 << 10 };

// `frame->address` is where the bytes were.
static bool is_frame(const uint8_t *bytes, uintptr_t stack_pointer, struct stack_range own_stack,
                     struct signal_frame *frame) {
    stack_t stack;
    memcpy(&stack, bytes + offsetof(ucontext_t, uc_stack), sizeof stack);
    struct stack_range range = {(uintptr_t)stack.ss_sp, (uintptr_t)stack.ss_sp + stack.ss_size};
    if (!stack_range_holds(range, stack_pointer) ||
        !stack_range_holds(range, frame->address + SIGNAL_CONTEXT_BYTES) ||
        range.top - frame->address > MOST_FRAME_BYTES)
        return false;
    memcpy(&frame->context, bytes, SIGNAL_CONTEXT_BYTES);
    frame->stack_top = range.top;
    frame->interrupted_stack_pointer = arch_stack_pointer_of(&frame->context);
    return stack_range_holds(own_stack, frame->interrupted_stack_pointer);
}

bool signal_frames_search(const uint8_t *bytes, size_t size, uintptr_t stack_pointer,
                          struct stack_range own_stack, struct signal_frame *frame) {
    for (size_t at = 0; at + SIGNAL_CONTEXT_BYTES <= size; at += sizeof(uintptr_t)) {
        frame->address = stack_pointer + at;
        if (is_frame(bytes + at, stack_pointer, own_stack, frame))
            return true;
    }
    return false;
}
