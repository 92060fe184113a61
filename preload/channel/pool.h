// The pool is room that all threads share for captures that their own small rings cannot hold, so
// that no idle thread pays for another's deep stack.
//
// It is mapped once. A claim only sets bits in a map, takes the lowest room that fits, so that few
// pages are ever touched, and never waits. All of it is safe in signal context, on any thread.
#ifndef CHANNEL_POOL_H
#define CHANNEL_POOL_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { POOL_UNIT_BYTES = 1024, POOL_BLOCK_BYTES = 64 * POOL_UNIT_BYTES };

struct pool {
    uint8_t *bytes;
    _Atomic uint64_t *claimed; // a word for each block, a bit for each unit
    size_t block_count;
};

// The zeroed memory that pool_init needs for `block_count` blocks.
size_t pool_memory_bytes(size_t block_count);
void pool_init(struct pool *pool, void *memory, size_t block_count);

// NULL when there is no such room (acquire; pairs with pool_release).
void *pool_claim(struct pool *pool, size_t size);

void pool_release(struct pool *pool, void *room, size_t size);

#endif
