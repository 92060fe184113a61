// What the unwinder can learn from machine code itself, where there are no tables. Each family of
// architectures, x86 and arm, implements this once.
//
// A code pointer is an address plus, on 32-bit ARM, the bit that says which instruction set is
// there.
#ifndef UNWIND_ARCH_CODE_H
#define UNWIND_ARCH_CODE_H

#include "unwind/base/frame_state.h"

// The code on both sides of an address that may be a return address.
struct arch_site {
    uint8_t before[8], after[16];
};

// From the least to the most particular.
enum arch_site_kind {
    ARCH_SITE_NONE,
    ARCH_SITE_DIRECT_CALL,
    ARCH_SITE_INDIRECT_CALL,
    ARCH_SITE_SIGNAL_RETURN,  // the trampoline that a signal handler returns to
    ARCH_SITE_COROUTINE_EXIT, // the stub that a coroutine's first function returns to
    ARCH_SITE_THREAD_EXIT,    // a call after which the thread ends
};

// Sets `*target` to the code pointer that a direct call enters, or to the distance from a signal
// trampoline's stack pointer to the ucontext_t whose registers it restores.
enum arch_site_kind arch_judge_site(const struct arch_site *site, uintptr_t pointer,
                                    uintptr_t *target);

// Where a call of `pointer` ends up: there, unless it is a linker's stub. 0 when a stub hides that.
uintptr_t arch_follow_stub(struct memory_reader memory, uintptr_t pointer);

enum { ARCH_ENTRY_BYTES = 128 };

// The size of the routine at the start of `code`, if it is one that begins a process; or else 0.
size_t arch_process_entry_bytes(const uint8_t code[ARCH_ENTRY_BYTES], uintptr_t pointer);

// Follows the code from `pointer` to a return, to see what it takes off the stack on the way.
struct arch_frame arch_trace_frame(struct memory_reader memory, uintptr_t pointer,
                                   bool is_return_address);

// The same where the code leaves no doubt; otherwise the frame is unknown.
struct arch_frame arch_prove_frame(struct memory_reader memory, uintptr_t pointer,
                                   bool is_return_address);

// How far the prologue at `start` leaves the stack pointer below the frame pointer; 0 if unknown.
size_t arch_prologue_depth(struct memory_reader memory, uintptr_t start);

// Whether the tables' answer for code that was interrupted at `pointer` must be checked at each
// use. `memory.read` is NULL when the code is gone.
bool arch_doubts_rule(struct memory_reader memory, uintptr_t pointer, const struct program *program,
                      bool is_for_calls_only);

// Adds what the ucontext_t at `context` says of the program counter in another place.
void arch_complete_interrupted(struct frame_state *state, uintptr_t context);

#endif
