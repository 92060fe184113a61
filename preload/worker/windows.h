// PROFILE_ROTATE cuts a run into windows. They count from the run's start, so that all its
// processes agree on them. A run that does not rotate is one endless window.
#ifndef WORKER_WINDOWS_H
#define WORKER_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

bool windows_are_on(void);

// Moves on to the window that holds this moment.
void windows_catch_up(void);

// The window's start or, if that is later, the recording's, in nanoseconds since the run's.
uint64_t windows_start_ns(void);

// The window's end on the monotonic clock, or UINT64_MAX.
uint64_t windows_due_ns(void);

#endif
