// Gives busy threads a perf event, which samples their user time at the full rate.
#ifndef WORKER_PERF_EVENTS_H
#define WORKER_PERF_EVENTS_H

#include "channel/channel.h"
#include "recorder/recorder.h"

// Zeroed, with `channel` set, it is ready for use.
struct perf_events {
    const struct channel *channel;
    const char *refusal;         // why this worker thread tries no more events, or NULL
    bool is_refusal_logged;      // in this stream
    uid_t owner_uid, owner_euid; // of the latest event that root did not make; else 0
};

// For each new worker thread, which may have another user or seccomp filter than the last.
void perf_events_check_policy(struct perf_events *perf);

// For a change of user in the same thread.
void perf_events_check_owner(struct perf_events *perf);

// Adds one for each thread that has asked since the last call, and can have one.
void perf_events_add_wanted(struct perf_events *perf, struct recorder *recorder);

#endif
