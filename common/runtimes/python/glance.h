// A glance hashes all that a read of the calling thread would depend on, straight from memory. It
// is for a thread that is allocating, outside any signal handler, where the layout allows glances.
//
// A thread that holds the GIL and allocates is where CPython's own tracemalloc follows the same
// pointers. Its frames are linked, each keeps its code object alive, and no other thread can free
// them, not even by finalizing the interpreter.
//
// A freed function's address goes to the next one at once, so the hash is of what a code object
// holds. That is remembered only where all of them are freed through the allocator's stand-in, as
// with PYTHONMALLOC=malloc. One small one shows this, since Python's own allocator would keep it.
#ifndef COMMON_RUNTIMES_PYTHON_GLANCE_H
#define COMMON_RUNTIMES_PYTHON_GLANCE_H

#include "common/runtimes/base/tried_pages.h"
#include "common/runtimes/python/python.h"

enum { GLANCED_CODE_BITS = 11 };

// For one glance at a time. Zeroed, with its functions and its layout set, it is ready for use.
struct python_glancer {
    const struct python_layout *layout;
    void (*expect_free)(uintptr_t block); // asks to be told of it
    _Atomic bool sees_all_frees;
    uint32_t count; // of glances
    struct glanced_code {
        _Atomic uintptr_t address; // or 0
        uint64_t hash;
        _Atomic bool is_small;
    } codes[1 << GLANCED_CODE_BITS];
    struct tried_pages pages;
};

// Whether this state is the thread's, holds the GIL, and belongs to the only interpreter. It reads
// _PyRuntime directly.
bool python_holds_gil(const struct python_layout *layout, const struct runtime_thread *thread,
                      uintptr_t state, const uint8_t *state_bytes);

// A hash that differs whenever python_read would find other frames; or 0, as when the thread does
// not hold the GIL. The state must not have been freed.
uint64_t python_glance(struct python_glancer *glancer, const struct runtime_thread *thread,
                       uintptr_t state);

// For any thread at any time, before the allocator gets the block back.
void python_glancer_note_free(struct python_glancer *glancer, uintptr_t block);

// Frees may have passed unseen.
void python_glancer_forget_codes(struct python_glancer *glancer);

#endif
