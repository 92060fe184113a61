#include "channel/capture.h"

// Beyond this much of the pool, waking the worker costs less than touching more pages.
enum { POOL_BACKLOG_BYTES = 1 << 20 };

struct entry {
    _Alignas(8) struct capture *capture;
    size_t pool_bytes; // 0 when the capture follows this entry
};

struct capture *capture_reserve(struct ring *ring, struct pool *pool, size_t stack_bytes) {
    size_t bytes = sizeof(struct capture) + stack_bytes;
    struct entry *entry = ring_reserve(ring, sizeof *entry + bytes, ring->capacity / 2);
    if (entry) {
        entry->pool_bytes = 0;
        return entry->capture = (struct capture *)(entry + 1);
    }
    entry = ring_reserve(ring, sizeof *entry, ring->capacity);
    if (!entry)
        return NULL;
    entry->pool_bytes = bytes;
    return entry->capture = pool_claim(pool, bytes);
}

bool capture_is_in_backlog(const struct ring *ring, const struct pool *pool,
                           const struct capture *capture, size_t stack_bytes) {
    uintptr_t offset = (uintptr_t)capture - (uintptr_t)pool->bytes;
    bool is_pooled = offset < pool->block_count * POOL_BLOCK_BYTES;
    return (is_pooled && offset + stack_bytes > POOL_BACKLOG_BYTES) ||
           ring_used_bytes(ring) > ring->capacity / 8 * 5;
}

const struct capture *capture_peek(struct ring *ring) {
    const struct entry *entry = ring_peek(ring);
    return entry ? entry->capture : NULL;
}

void capture_pop(struct ring *ring, struct pool *pool) {
    const struct entry *entry = ring_peek(ring);
    if (entry->pool_bytes)
        pool_release(pool, entry->capture, entry->pool_bytes);
    ring_pop(ring);
}
