// The lock under which threads write the heap's events, and the table of sampled blocks with them.
//
// A thread waits only while the holder makes progress, or waits for the worker. Once the holder has
// stood still for too long, nobody waits again until it moves. If its thread has ended, a
// waiter takes the turn over, and marks the queue as broken.
#ifndef HEAP_TURN_H
#define HEAP_TURN_H

#include <stdbool.h>
#include <stdint.h>

enum turn_patience {
    // An allocator has locks of its own, so its callers cannot count on it while a thread is held.
    TURN_FOR_BLOCK,
    // But a collector that has stopped the world by signals does map memory.
    TURN_FOR_MAPPING,
};

// False when it cannot be had: this may be a signal handler that interrupted a turn.
bool turn_take(enum turn_patience patience);
void turn_release(void);

// Whether the caller is a signal handler that has interrupted a turn, or the wait for one.
bool turn_is_interrupted(void);

// For a jump to this stack pointer. True when it leaves a turn, which the caller must release.
bool turn_is_left_by(uintptr_t target);

void turn_after_fork(void);

#endif
