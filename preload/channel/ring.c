#include "channel/ring.h"

#include <stdbool.h>

// A record never wraps: padding fills the end of the ring when it does not fit there.
struct record_header {
    uint32_t bytes; // this header included
    uint32_t is_padding;
};

static struct record_header *header_at(const struct ring *ring, uint32_t position) {
    return (struct record_header *)(ring->bytes + (position & (ring->capacity - 1)));
}

static struct record_header *put_header(struct ring *ring, uint32_t position, uint32_t bytes,
                                        bool is_padding) {
    struct record_header *header = header_at(ring, position);
    header->bytes = bytes;
    header->is_padding = is_padding;
    return header;
}

void ring_init(struct ring *ring, void *bytes, uint32_t capacity) {
    ring->bytes = bytes;
    ring->capacity = capacity;
    atomic_store(&ring->written, 0);
    atomic_store(&ring->consumed, 0);
}

void *ring_reserve(struct ring *ring, size_t size, uint32_t fill_limit) {
    if (size > fill_limit)
        return NULL;
    uint32_t bytes = (uint32_t)(sizeof(struct record_header) + size + 7) & ~UINT32_C(7);
    uint32_t position = atomic_load_explicit(&ring->written, memory_order_relaxed);
    uint32_t used = position - atomic_load_explicit(&ring->consumed, memory_order_acquire);
    uint32_t until_end = ring->capacity - (position & (ring->capacity - 1));
    uint32_t padding = bytes > until_end ? until_end : 0;
    if (used + padding + bytes > fill_limit)
        return NULL;
    if (padding)
        put_header(ring, position, padding, true);
    ring->reserved_up_to = position + padding + bytes;
    return put_header(ring, position + padding, bytes, false) + 1;
}

void ring_commit(struct ring *ring) {
    atomic_store_explicit(&ring->written, ring->reserved_up_to, memory_order_release);
}

void *ring_peek(struct ring *ring) {
    for (;;) {
        uint32_t position = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
        if (position == atomic_load_explicit(&ring->written, memory_order_acquire))
            return NULL;
        struct record_header *header = header_at(ring, position);
        if (!header->is_padding)
            return header + 1;
        ring_pop(ring);
    }
}

void *ring_peek_second(struct ring *ring) {
    uint32_t position = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
    position += header_at(ring, position)->bytes;
    if (position == atomic_load_explicit(&ring->written, memory_order_acquire))
        return NULL;
    struct record_header *header = header_at(ring, position);
    return header->is_padding ? NULL : header + 1;
}

void ring_pop(struct ring *ring) {
    uint32_t position = atomic_load_explicit(&ring->consumed, memory_order_relaxed);
    atomic_store_explicit(&ring->consumed, position + header_at(ring, position)->bytes,
                          memory_order_release);
}

uint32_t ring_used_bytes(const struct ring *ring) {
    return atomic_load(&ring->written) - atomic_load(&ring->consumed);
}
