// What the unwinder can learn from machine code itself, where there are no tables.
#ifndef ARCH_UNWIND_CODE_H
#define ARCH_UNWIND_CODE_H

#include "unwind/tables.h"

// The code on both sides of an address that may be a return address.
struct arch_site {
    uint8_t before[8], after[16];
};

enum arch_site_kind {
    ARCH_SITE_NONE,
    ARCH_SITE_DIRECT_CALL,
    ARCH_SITE_INDIRECT_CALL,
    ARCH_SITE_SIGNAL_RETURN,  // the trampoline that a signal handler returns to
    ARCH_SITE_COROUTINE_EXIT, // the stub that a coroutine's first function returns to
};

// Sets `*target` for a direct call.
enum arch_site_kind arch_judge_site(const struct arch_site *site, uintptr_t address,
                                    uintptr_t *target);

// Where a call of `address` ends up: there, unless it is a linker's stub.
uintptr_t arch_follow_stub(unwind_read_memory *read_code, uintptr_t address);

enum { ARCH_ENTRY_BYTES = 96 };

// The size of the routine at the start of `code`, if it is one that begins a process; or else 0.
size_t arch_process_entry_bytes(const uint8_t code[ARCH_ENTRY_BYTES]);

enum arch_frame_kind {
    ARCH_FRAME_UNKNOWN,
    ARCH_FRAME_RECORD,  // the function leaves through its frame pointer
    ARCH_FRAME_OFFSETS, // its return address lies at a fixed offset from the stack pointer
};

struct arch_frame {
    uint8_t kind;
    bool is_at_edge;   // the function has just been entered, is about to return, or has no frame
    bool is_fp_saved;  // the caller's frame pointer is in the stack, not in its register
    bool is_realigned; // the return address is a copy, and its original lies further up
    uint8_t max_words; // in a linker's stub, the return address is in one of this many words
    int32_t return_offset, fp_offset, end_offset;
};

// Follows the code from `address` to a return, to see what it takes off the stack on the way.
struct arch_frame arch_trace_frame(unwind_read_memory *read_code, uintptr_t address,
                                   bool is_return_address);

// How far the prologue at `start` leaves the stack pointer below the frame pointer; 0 if unknown.
size_t arch_prologue_depth(unwind_read_memory *read_code, uintptr_t start);

#endif
