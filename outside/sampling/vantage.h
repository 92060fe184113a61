// Moves the thread that makes stops off a CPU from which it cannot meet the others.
//
// When it wakes, it takes its CPU from whoever runs there. If that is a server's client, or the
// stage before it in a pipeline, the server runs out of work within microseconds and is found
// asleep each time. The kernel has no reason to move us, so this can last for seconds.
#ifndef OUTSIDE_SAMPLING_VANTAGE_H
#define OUTSIDE_SAMPLING_VANTAGE_H

#include "outside/process/threads.h"

// The thread was seen to run. Its clock must have just been read.
static inline void vantage_note_meeting(struct thread *thread) {
    thread->stops.met_cpu_ns = thread->cpu_ns;
}

// Whether the thread has been missed more often than chance explains. The count then starts anew.
bool vantage_misses(struct thread *thread, uint64_t period_ns);

// Whether a seccomp filter lets the calling thread move. This may start a child.
bool vantage_may_change(void);

// Goes to another of the CPUs that the caller may use, and stays free to use them all. It may have
// to wait for its turn there, so it must hold no lock and no thread.
void vantage_change(void);

#endif
