// Samples running threads by stopping them with ptrace. A thread that is blocked is never stopped.
//
// This has a thread of its own. So a stopped thread never waits for the recorder's work or for its
// log, and the recorder never waits for a thread that is slow to stop.
#ifndef OUTSIDE_SAMPLING_STOPS_H
#define OUTSIDE_SAMPLING_STOPS_H

#include <pthread.h>

#include "outside/sampling/stop_samples.h"
#include "outside/sampling/traces.h"

struct stops {
    // Guards the remotes and `is_idle`. The recorder holds it except while it rests, and all
    // functions below need it held.
    pthread_mutex_t lock;
    pthread_cond_t roused;
    LIST_HEAD(, remote) remotes;
    bool is_idle;

    // These do not change once there is a thread.
    uint64_t period_ns;
    enum perf_reach reach;
    int doorbell; // an eventfd, for samples that should not wait; or -1
    bool has_thread;
    pthread_t thread;

    atomic_bool must_end;

    // These are that thread's alone.
    struct traces traces;
    struct waking waking;
    bool has_lock, has_urgent_sample, should_move;
};

// Takes the lock. SIGCHLD must be blocked.
void stops_init(struct stops *stops);

// Lets go of all threads, and of the lock.
void stops_deinit(struct stops *stops);

// Its samples wait for delivery_catch_up. The second also takes one that was never added.
void stops_add(struct stops *stops, struct remote *remote);
void stops_remove(struct remote *remote);

// To be called when there is a thread to stop. Returns 0 or an errno value.
int stops_rouse(struct stops *stops);

#endif
