// A thread of a Go program runs on two stacks: its goroutine's, and its own system stack, which is
// for the runtime and for C. Each may hold callers of the other's frames, so a capture has both.
#ifndef COMMON_GOROUTINES_H
#define COMMON_GOROUTINES_H

#include <stddef.h>
#include <stdint.h>

// How to get from a thread to its goroutine, as the code of one Go runtime shows it.
struct goroutine_layout {
    uintptr_t code;          // an address in that runtime
    int32_t thread_offset;   // of the running g, from the thread pointer
    uint32_t current_offset; // of m.curg
    uint32_t vdso_offset;    // of m.vdsoSP
};

// Whether the recorder may read what a capture by the kernel lacks; see unwind/go_join.h.
enum later_read { LATER_READ_NEVER, LATER_READ_ALLOWED, LATER_READ_TOO_LATE };

// What that runtime knew of a thread at the moment of a capture. If the kernel has taken the
// capture, all is 0 but the last two.
struct goroutine_place {
    _Alignas(8) uintptr_t code;
    uintptr_t lowest, top;                    // of the goroutine's stack; 0 if the thread has none
    uintptr_t stack_pointer, program_counter; // where the goroutine last left that stack
    uintptr_t system_stack_pointer;           // where the thread last left its system stack
    uint32_t chain_count;
    uint32_t later_read; // enum later_read
};

// The return addresses that frame pointers led to at that moment, innermost first.
static inline const uintptr_t *goroutine_chain(const struct goroutine_place *place) {
    return (const uintptr_t *)(place + 1);
}

static inline size_t goroutine_bytes(const struct goroutine_place *place) {
    return place ? sizeof *place + place->chain_count * sizeof(uintptr_t) : 0;
}

#endif
