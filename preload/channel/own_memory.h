// Where the profiler's larger mappings are, so that they can be told from the host's.
#ifndef CHANNEL_OWN_MEMORY_H
#define CHANNEL_OWN_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_LASTING_RANGES = 5 };

struct memory_range {
    uintptr_t start;
    size_t bytes;
};

// Those that last as long as the program. The pool and the slots know their own.
struct own_memory {
    _Atomic uint32_t count;
    struct memory_range lasting[MOST_LASTING_RANGES];
    _Atomic bool is_future_locked; // each new mapping counts against the host's limit on locking

    // What the worker has mapped. Whoever reads or writes these holds the gate.
    const struct memory_range *heap;
    uint32_t heap_count;
};

// One thread at a time.
static inline void own_memory_add(struct own_memory *memory, uintptr_t start, size_t bytes) {
    uint32_t count = atomic_load(&memory->count);
    if (count == MOST_LASTING_RANGES)
        return;
    memory->lasting[count] = (struct memory_range){start, bytes};
    atomic_store(&memory->count, count + 1);
}

#endif
