// Drains each thread's ring, and keeps the log's account of threads.
#ifndef WORKER_THREADS_H
#define WORKER_THREADS_H

#include <stdbool.h>

// Logs the waiting captures, and frees the slots of threads that have ended. True when it found
// anything to do.
bool threads_drain(void);

// Adds perf events for the threads that have asked since the last call.
void threads_add_perf_events(void);

// Logs names and CPU times: of the threads that have been sampled since the last call or, with
// `is_final`, of all.
void threads_log_times(bool is_final);

// Makes the threads strangers to the log, whose times count from what was last logged.
void threads_carry_over(void);

bool threads_are_live(void);
bool threads_have_samples(void);
void threads_begin_stream(void);

#endif
