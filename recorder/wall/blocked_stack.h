// Captures the stack of a blocked thread without disturbing it. /proc shows its stack pointer and
// its program counter, and its CPU clock shows that it has not moved during the copy.
//
// A process that has changed its user is not dumpable, and may no longer open that file. One that
// was opened beforehand stays readable. Without one, the registers are guessed from the stack.
#ifndef RECORDER_WALL_BLOCKED_STACK_H
#define RECORDER_WALL_BLOCKED_STACK_H

#include "common/proc.h"
#include "recorder/runtimes/detection.h"
#include "recorder/wall/hidden_stack.h"

enum sighting {
    SIGHTING_BLOCKED,
    SIGHTING_HIDDEN, // the kernel will not say, and the stack does not show it
    SIGHTING_RUNNING,
    SIGHTING_GONE,
};

// Room to work in. Zeroed, it is ready for use.
struct blocked_stack {
    struct capture *capture;
    uint32_t kernel_work; // what the thread is blocked in
    struct system_call call;
    size_t capacity_bytes;
    struct thread_labels *labels;
    struct hidden_stack hidden;
};

void blocked_stack_deinit(struct blocked_stack *room);

// Opens the file that shows the thread's registers. Returns a descriptor, or -1.
int blocked_stack_open(const struct target *target, const struct thread_facts *thread);

// Fills in only the call and its arguments. False unless the kernel shows the thread blocked.
bool blocked_stack_peek(struct blocked_stack *room, const struct target *target,
                        const struct thread_facts *thread, int descriptor);

// `descriptor` is from blocked_stack_open, or -1. `cpu_ns` is the thread's CPU clock from before.
// Only SIGHTING_BLOCKED fills in the room.
enum sighting blocked_stack_take(struct blocked_stack *room, struct walks *walks,
                                 struct detection *detection, struct thread_facts *thread,
                                 int descriptor, uint64_t cpu_ns);

#endif
