// What the calling convention of x86-64 tells the unwinder.
#ifndef ARCH_UNWIND_ABI_H
#define ARCH_UNWIND_ABI_H

#include <stddef.h>
#include <stdint.h>

#include "registers.h"

enum {
    // The registers that a function must keep for its caller, besides the stack and frame pointers.
    ARCH_PRESERVED_COUNT = 5,

    // A frame record, as offsets from the frame pointer. The caller's stack begins at its end.
    ARCH_RECORD_FRAME_POINTER = 0,
    ARCH_RECORD_RETURN_ADDRESS = 8,
    ARCH_RECORD_END = 16,
};

// rbx, then r12 to r15.
static inline unsigned arch_preserved_register(size_t index) {
    return index == 0 ? 3 : 11 + (unsigned)index;
}

// Where the kernel saved a register, from the stack pointer of a signal's return trampoline.
static inline size_t arch_signal_register_offset(unsigned number) {
    static const uint8_t PLACES[ARCH_REGISTER_COUNT] = {13, 12, 14, 11, 9, 8, 10, 15, 0,
                                                        1,  2,  3,  4,  5, 6, 7,  16};
    // The flags, the link and the alternate stack come first in a ucontext_t.
    return (5 + (size_t)PLACES[number]) * sizeof(uint64_t);
}

#endif
