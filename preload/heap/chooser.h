// Chooses the allocations to record. It uses no floating point, whose flags are the host's.
#ifndef HEAP_CHOOSER_H
#define HEAP_CHOOSER_H

#include "sampler/signal/state.h"

// Code that calls through a wrapper differs by its stack pointer. Threads have that in common
// within a page.
static inline size_t stratum_of(size_t bytes, uintptr_t return_address, uintptr_t stack_pointer) {
    enum { WORD_BITS = 8 * sizeof(uintptr_t), PAGE_BITS = 12 };
    if (__builtin_expect(bytes >= LARGE_BLOCK_BYTES, 0))
        return 0;
    size_t size_class = (size_t)(28 - __builtin_clz((uint32_t)bytes | 8)) / 2;
    uintptr_t hash = (return_address + (stack_pointer << (WORD_BITS - PAGE_BITS))) *
                     (uintptr_t)(UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_BITS));
    return size_class << STRATUM_HASH_BITS | hash >> (WORD_BITS - STRATUM_HASH_BITS);
}

#define CALLER_STRATUM(bytes) \
    stratum_of(bytes, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa())

// True for most allocations, which are then not recorded. The rest go on to chooser_choose.
static inline bool chooser_passes(size_t stratum, size_t bytes) {
    struct heap_thread *thread = this_thread.heap;
    if (__builtin_expect(!thread || bytes >= LARGE_BLOCK_BYTES, 0))
        return false;
    int32_t left = atomic_load_explicit(&thread->countdowns.left[stratum], memory_order_relaxed) -
                   (int32_t)bytes - 1;
    if (__builtin_expect(left <= 0, 0))
        return false;
    atomic_store_explicit(&thread->countdowns.left[stratum], left, memory_order_relaxed);
    return true;
}

// Whether new allocations are recorded at present.
bool chooser_is_on(void);

static inline bool chooser_picks_all(void) {
    return recording.settings.heap_interval_bytes == EXACT_INTERVAL;
}

struct choice {
    uint32_t stratum;
    uint32_t interval; // by which it was picked, or 0 when it was not
};

struct choice chooser_choose(size_t number, size_t bytes);

#endif
