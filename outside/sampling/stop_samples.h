// Chooses the threads to stop, and turns their stops into samples.
#ifndef OUTSIDE_SAMPLING_STOP_SAMPLES_H
#define OUTSIDE_SAMPLING_STOP_SAMPLES_H

#include "outside/process/remote.h"
#include "outside/sampling/standing.h"
#include "outside/sampling/stopped_thread.h"

// What perf events sample. Beside them, stops serve only hidden_time.h and deferral.h.
enum perf_reach { REACH_NOTHING, REACH_USER_CODE, REACH_KERNEL };

// Whether the thread is to be stopped when it runs.
bool stop_samples_is_candidate(const struct remote *remote, const struct thread *thread,
                               enum perf_reach reach);

// Whether such a thread has run since it was last asked about, and passes the filter.
bool stop_samples_is_wanted(struct remote *remote, struct thread *thread, enum perf_reach reach,
                            struct waking *waking);

// Whether a stop of that thread now would tell where it runs.
bool stop_samples_is_telling(const struct thread *thread, enum perf_reach reach);

// For a thread that is wanted, and cannot be stopped.
void stop_samples_forgo(struct thread *thread, enum perf_reach reach);

// Queues a sample of the stopped thread; see delivery.h. Returns whether that should not wait.
bool stop_samples_take(struct remote *remote, struct thread *thread,
                       const struct stopped_thread *stopped, enum perf_reach reach);

#endif
