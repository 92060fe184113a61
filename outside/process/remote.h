// One program in another process, as the recorder's target.
#ifndef OUTSIDE_PROCESS_REMOTE_H
#define OUTSIDE_PROCESS_REMOTE_H

#include "common/runtimes/runtimes.h"
#include "outside/process/threads.h"

// Where a process's account stands between two of its recordings.
struct handover {
    uint64_t key;                 // see struct process_facts
    uint64_t cpu_ns, children_ns; // the parts of its clocks that are not the next one's
    bool counts_from_now;         // and neither is the rest
};

// See sampling/caution.h. The times are monotonic.
struct process_caution {
    uint64_t devices_due_ns, waits_due_ns; // for the next survey
    uint64_t looks;
    bool has_endless_device, has_cut_call, has_leak_checker;
    struct fragile_wait {
        pid_t tid;
        uint64_t until_ns;
    } fragile_waits[2]; // of different threads, the latest first
};

struct remote {
    struct space space;
    struct threads threads;
    struct recorder *recorder;
    const struct settings *settings;

    struct target target;
    struct program_facts program;
    struct process_facts process;
    struct generations generations;
    struct known_modules known_modules;
    pid_t inner_pid;
    uint64_t listed_ns; // tells which list of mappings the recorder has seen
    // When an unload was last noticed, and until when more are expected. Monotonic, or 0.
    uint64_t unloaded_ns, churn_end_ns;

    uint64_t opened_ns;           // monotonic
    uint64_t cpu_ns, children_ns; // its clocks, as last read
    uint64_t clock_read_ns, flushed_cpu_ns;
    bool counts_from_now;
    uint64_t sampled_ns; // since then
    bool is_over;        // it has ended or called exec, so its clocks are no longer read

    // The first thread's clock when the program was last known to be the same, and that time.
    uint64_t trusted_first_cpu_ns, trusted_ns;

    bool has_goroutines;
    struct goroutine_layout goroutines;
    bool has_runtime;
    struct runtime runtime;

    // For stops by ptrace; see sampling/stops.h.
    bool may_be_stopped;
    LIST_ENTRY(remote) stops_link;
    STAILQ_HEAD(stop_sample_list, stop_sample) stop_samples, new_stop_samples;
    uint64_t weighed_cpu_ns;
    uint64_t listed_last_pid, listing_due_ns;
    struct kernel_path *kernel_paths; // see sampling/deferral.h; or NULL
    struct process_caution caution;
};

// The folder and the settings must outlast it. NULL when space_init fails, or memory is short.
struct remote *remote_create(const struct folder *folder, const struct settings *settings,
                             struct sink sink, struct handover handover, size_t ring_count);
void remote_destroy(struct remote *remote);

// The id by which a process knows itself.
pid_t remote_inner_pid(const struct folder *folder);

// The whole process's CPU clock, or the best that is known of it.
uint64_t remote_cpu_ns(struct remote *remote);

// A thread that calls exec takes over the first thread's id, and so seems to give it all its time.
// The first of these is for when the program is found unchanged, and the second for its end.
void remote_trust_first_clock(struct remote *remote);
void remote_doubt_first_clock(struct remote *remote, bool has_seen_exec);

// Whether PROFILE_THREADS admits the thread by the name that it has now.
bool remote_admits(struct remote *remote, struct thread *thread);

// Adds a sample's weight to what is known of the clocks.
void remote_count_sample(struct remote *remote, struct thread *thread, uint64_t monotonic_ns,
                         uint64_t weight_ns);

#endif
