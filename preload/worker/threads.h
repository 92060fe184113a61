// Drains each thread's rings, and frees its slot once it has ended.
#ifndef WORKER_THREADS_H
#define WORKER_THREADS_H

#include <stdbool.h>

// Logs what is waiting. True when it found anything to do.
bool threads_drain(void);

// The same while no stream is open: what is waiting is thrown away.
void threads_discard(void);

// Adds perf events for the threads that have asked since the last call.
void threads_add_perf_events(void);

bool threads_are_live(void);
bool threads_have_samples(void);
void threads_begin_stream(void);

#endif
