// The shape of a frame on x86, as its code shows it. Offsets count from the stack pointer.
#ifndef UNWIND_ABI_X86_FRAME_H
#define UNWIND_ABI_X86_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "registers.h"

enum {
    // A call pushes its return address, which so stands in for the link register.
    ARCH_HAS_LINK_REGISTER = false,
    ARCH_LINK_REGISTER = ARCH_PROGRAM_COUNTER,
    ARCH_INSTRUCTION_ALIGNMENT = 1,
    ARCH_MODE_BIT = 0,
    ARCH_USES_EHABI = false,

    // A frame record, as offsets from the frame pointer. The caller's stack begins at its end.
    ARCH_HAS_FRAME_CHAIN = true,
    ARCH_RECORD_FRAME_POINTER = 0,
    ARCH_RECORD_RETURN_ADDRESS = sizeof(uintptr_t),
    ARCH_RECORD_END = 2 * sizeof(uintptr_t),
};

enum arch_frame_kind {
    ARCH_FRAME_UNKNOWN,
    ARCH_FRAME_RECORD,   // the function leaves through its frame pointer
    ARCH_FRAME_FOLLOWED, // its return address lies at a fixed offset from the stack pointer
};

struct arch_frame {
    uint8_t kind;
    bool is_at_edge;      // the function has just been entered, is about to return, or has no frame
    bool is_fp_saved;     // the caller's frame pointer is in the stack, not in its register
    bool is_realigned;    // the return address is a copy, and its original lies further up
    bool is_proven;       // a path with no call in it has reached a return
    bool needs_alignment; // it holds only if it ends where a call leaves the stack aligned
    uint8_t max_words;    // in a linker's stub, the return address is in one of this many words
    int32_t return_offset, fp_offset, end_offset;
};

// A return address is saved as it is.
static inline uintptr_t arch_code_pointer(uintptr_t word) { return word; }
static inline uintptr_t arch_code_address(uintptr_t word) { return word; }

#endif
