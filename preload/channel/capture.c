#include "channel/capture.h"

// Beyond this much of the pool, waking the worker costs less than touching more pages.
enum { POOL_BACKLOG_BYTES = 1 << 20 };

struct entry {
    _Alignas(8) struct capture *capture;
    uint32_t bytes;
    bool is_pooled; // else the capture follows this entry
};

struct capture *capture_reserve(struct ring *ring, struct pool *pool, size_t stack_bytes) {
    size_t bytes = sizeof(struct capture) + stack_bytes;
    struct entry *entry = ring_reserve(ring, sizeof *entry + bytes, ring->capacity / 2);
    if (entry) {
        entry->bytes = (uint32_t)bytes;
        entry->is_pooled = false;
        return entry->capture = (struct capture *)(entry + 1);
    }
    entry = ring_reserve(ring, sizeof *entry, ring->capacity);
    if (!entry)
        return NULL;
    entry->bytes = (uint32_t)bytes;
    entry->is_pooled = true;
    return entry->capture = pool_claim(pool, bytes);
}

bool capture_is_in_backlog(const struct ring *ring, const struct pool *pool,
                           const struct capture *capture, size_t stack_bytes) {
    uintptr_t offset = (uintptr_t)capture - (uintptr_t)pool->bytes;
    bool is_pooled = offset < pool->block_count * POOL_BLOCK_BYTES;
    return (is_pooled && offset + stack_bytes > POOL_BACKLOG_BYTES) ||
           ring_used_bytes(ring) > ring->capacity / 8 * 5;
}

// Another core wrote it. A reader would wait for each line in turn; this asks for them all.
static void prefetch(const struct entry *entry) {
    enum { LINE_BYTES = 64, MOST_BYTES = 16 * 1024 };
    for (size_t at = 0; entry && at < entry->bytes + LINE_BYTES && at < MOST_BYTES;
         at += LINE_BYTES)
        __builtin_prefetch((const uint8_t *)entry->capture + at);
}

const struct capture *capture_peek(struct ring *ring) {
    const struct entry *entry = ring_peek(ring);
    if (entry)
        prefetch(ring_peek_second(ring));
    return entry ? entry->capture : NULL;
}

void capture_pop(struct ring *ring, struct pool *pool) {
    const struct entry *entry = ring_peek(ring);
    if (entry->is_pooled)
        pool_release(pool, entry->capture, entry->bytes);
    ring_pop(ring);
}
