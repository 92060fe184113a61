// Gives busy threads a perf event, which samples their user time at the full rate.
#ifndef WORKER_PERF_EVENTS_H
#define WORKER_PERF_EVENTS_H

#include "channel/channel.h"

// For each new worker thread, which may have another user or seccomp filter than the last.
void perf_events_check_policy(void);

// Does nothing when the thread has one, or cannot have one.
void perf_events_add(struct slot *slot);

void perf_events_begin_stream(void);

#endif
