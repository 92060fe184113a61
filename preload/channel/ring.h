// A ring carries records of any length from one producer to one consumer, without a lock.
// A full ring refuses: the producer never waits. All of it is safe in signal context.
#ifndef CHANNEL_RING_H
#define CHANNEL_RING_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
    uint8_t *bytes;
    uint32_t capacity; // a power of two

    // Both count bytes from the ring's start, and wrap around.
    _Atomic uint32_t written, consumed;
    uint32_t reserved_up_to; // the producer's own
};

// `bytes` must be aligned to 8.
void ring_init(struct ring *ring, void *bytes, uint32_t capacity);

// Returns room for `size` bytes, aligned to 8, or NULL when the ring would then hold more than
// `fill_limit` bytes. Reserving again drops the earlier reservation.
void *ring_reserve(struct ring *ring, size_t size, uint32_t fill_limit);

// Shows the reserved record to the consumer (release; pairs with ring_peek).
void ring_commit(struct ring *ring);

// The oldest record, or NULL.
void *ring_peek(struct ring *ring);

// The record after that one, or NULL when there is none or the ring's end is in between.
void *ring_peek_second(struct ring *ring);

// Gives the room of the record just peeked back (release; pairs with ring_reserve).
void ring_pop(struct ring *ring);

uint32_t ring_used_bytes(const struct ring *ring);

#endif
