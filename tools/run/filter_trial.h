// An inherited seccomp filter cannot be read. So a child finds out whether recording from outside
// may use perf events, and is gone before the command starts.
#ifndef RUN_FILTER_TRIAL_H
#define RUN_FILTER_TRIAL_H

#include <stdint.h>

// The number of filters in force, if none of them kills for setting up a perf event. Otherwise 0.
uint64_t filter_trial_run(void);

#endif
