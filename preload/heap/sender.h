// Writes the heap's events. A thread waits for room only while the worker makes progress. When that
// has stood still once, nobody waits again until it moves.
#ifndef HEAP_SENDER_H
#define HEAP_SENDER_H

#include "sampler/rule_walk.h"

enum { MOST_KNOWN_KEYS = 128 * 1024 };

struct sender_memory {
    uint64_t known_keys[MOST_KNOWN_KEYS];
};

// The memory must be zeroed.
void sender_open(struct sender_memory *memory);

// Ends a turn, and tells the worker. All that follows is for the thread that has the turn.
void sender_end(void);

// Room for an event, with its head filled in; or NULL. sender_commit must follow.
struct event *sender_reserve(enum event_kind kind, size_t bytes);

// The same, with the thread and the callers of a frame that is still live. The thread has a
// recording_call, or no slot.
struct calling_event *sender_reserve_with_caller(enum event_kind kind, size_t bytes,
                                                 const struct rule_walk *here);

void sender_commit(void);

// After an event that adds so many bytes. The worker is to see large growth before a kill comes.
void sender_note_bytes(uint64_t bytes);

// The recorder will be told to forget the keys of all stacks.
void sender_forget_keys(void);

void sender_after_fork(void);

#endif
