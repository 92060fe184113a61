#include "channel/pool.h"

#include <stdbool.h>

enum { UNITS_PER_BLOCK = POOL_BLOCK_BYTES / POOL_UNIT_BYTES };

static size_t pieces_in(size_t size, size_t piece_bytes) {
    return (size + piece_bytes - 1) / piece_bytes;
}

static uint64_t low_bits(size_t count) { return ~UINT64_C(0) >> (UNITS_PER_BLOCK - count); }

// In halves, since a 32-bit compiler would call a helper from its library for the whole.
static size_t lowest_bit(uint64_t bits) {
    uint32_t low = (uint32_t)bits;
    return (size_t)(low ? __builtin_ctz(low) : 32 + __builtin_ctz((uint32_t)(bits >> 32)));
}

// The bits at which `length` set bits in a row begin.
static uint64_t run_starts(uint64_t bits, size_t length) {
    for (size_t known = 1; known < length;) {
        size_t step = known < length - known ? known : length - known;
        bits &= bits >> step;
        known += step;
    }
    return bits;
}

static void *claim_units(struct pool *pool, size_t units) {
    for (size_t block = 0; block < pool->block_count; block++) {
        uint64_t claimed = atomic_load_explicit(&pool->claimed[block], memory_order_relaxed);
        for (uint64_t starts; (starts = run_starts(~claimed, units)) != 0;) {
            size_t unit = lowest_bit(starts);
            if (atomic_compare_exchange_strong(&pool->claimed[block], &claimed,
                                               claimed | low_bits(units) << unit))
                return pool->bytes + block * POOL_BLOCK_BYTES + unit * POOL_UNIT_BYTES;
        }
    }
    return NULL;
}

static void release_blocks(struct pool *pool, size_t first, size_t count) {
    for (size_t block = first; block < first + count; block++)
        atomic_store(&pool->claimed[block], 0);
}

static void *claim_blocks(struct pool *pool, size_t count) {
    size_t held = 0;
    for (size_t block = 0; block + count - held <= pool->block_count; block++) {
        uint64_t unclaimed = 0;
        if (!atomic_compare_exchange_strong(&pool->claimed[block], &unclaimed, ~UINT64_C(0))) {
            release_blocks(pool, block - held, held);
            held = 0;
        } else if (++held == count) {
            return pool->bytes + (block + 1 - count) * POOL_BLOCK_BYTES;
        }
    }
    return NULL;
}

size_t pool_memory_bytes(size_t block_count) {
    return block_count * (POOL_BLOCK_BYTES + sizeof(uint64_t));
}

void pool_init(struct pool *pool, void *memory, size_t block_count) {
    pool->bytes = memory;
    pool->claimed = (_Atomic uint64_t *)(pool->bytes + block_count * POOL_BLOCK_BYTES);
    pool->block_count = block_count;
}

void *pool_claim(struct pool *pool, size_t size) {
    return size <= POOL_BLOCK_BYTES ? claim_units(pool, pieces_in(size, POOL_UNIT_BYTES))
                                    : claim_blocks(pool, pieces_in(size, POOL_BLOCK_BYTES));
}

void pool_release(struct pool *pool, void *room, size_t size) {
    size_t unit = (size_t)((uint8_t *)room - pool->bytes) / POOL_UNIT_BYTES;
    size_t block = unit / UNITS_PER_BLOCK;
    if (size > POOL_BLOCK_BYTES)
        release_blocks(pool, block, pieces_in(size, POOL_BLOCK_BYTES));
    else
        atomic_fetch_and(&pool->claimed[block],
                         ~(low_bits(pieces_in(size, POOL_UNIT_BYTES)) << unit % UNITS_PER_BLOCK));
}
