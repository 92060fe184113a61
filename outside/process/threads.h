// The threads of another process, and their CPU clocks.
#ifndef OUTSIDE_PROCESS_THREADS_H
#define OUTSIDE_PROCESS_THREADS_H

#include <sys/queue.h>

#include "outside/process/space.h"
#include "recorder/recorder.h"

// What shows whether a stop could cut a read or a write short; see sampling/caution.h.
struct thread_caution {
    uint64_t read_bytes, written_bytes, reads, writes, sleeps;
    uint64_t writer_until_ns, spared_until_ns, slept_ns; // monotonic
    uint32_t looks, cuts;
};

// See sampling/stop_samples.h. The pairs are for user code and for the kernel.
struct stop_notes {
    uint64_t looked_cpu_ns;     // its clock when it was last considered for a stop
    uint32_t idle_rounds;       // since then
    uint8_t standing;           // an enum standing, for the stop that is under way
    uint64_t woke_ns;           // when we woke for that stop
    uint64_t met_cpu_ns;        // its clock when it was last seen to run; see sampling/vantage.h
    uint64_t sampled_cpu_ns[2]; // its clock at its last sample, or 0
    uint64_t deferred_ns[2];    // the weight that perf events have left for its next one
    uint64_t deferred_at_ns;    // when they last did
    struct sample_event *last_samples[2]; // that have carried such weight, or NULL
    uint64_t kernel_ticks;                // the kernel's own count of its time there
    uint64_t kernel_gap_ns;               // the part of the gap that this shows
    uint16_t in_kernel;                   // a bit for each recent stop, set if it met the kernel
};

// Of a thread's latest stretch of CPU time; see sampling/hidden_time.h.
struct hidden_notes {
    uint64_t window_cpu_ns; // its clock when that began
    uint64_t explained_ns;  // hidden time that has left the gap since
    bool is_heavy, has_sample, was_spared;
};

// Those in its folder that are read again and again.
enum thread_file { THREAD_SCHEDSTAT, THREAD_SCHED, THREAD_IO, THREAD_SYSCALL, THREAD_FILE_COUNT };

struct thread {
    LIST_ENTRY(thread) link, bucket_link;
    struct thread_facts facts;
    struct recorded_thread *recorded;
    pid_t tid;
    int files[THREAD_FILE_COUNT]; // descriptors, or -1
    bool is_listed, has_ended;
    bool is_newcomer; // it was not there when the recording began

    uint64_t cpu_ns;       // its clock, as last read
    uint64_t explained_ns; // the part of its clock that has samples, or a reason for having none
    uint64_t thinned_ns;   // the part of that which the next sample has to carry
    uint64_t queued_ns;    // how long it had waited for a CPU by then, in all
    uint64_t turns;        // and how often it had got one

    struct stop_notes stops;
    struct thread_caution caution;
    struct hidden_notes hidden;

    uint64_t event_ids[]; // for each ring, the one perf event whose samples count; or 0
};

enum { THREAD_BUCKETS = 256, FEW_THREADS = 32 };

// For a stack whose bounds are unknown. No perf event copies less, unless the settings say so.
enum { FIRST_GUESS_BYTES = 16 << 10 };

// Zeroed, with the first three fields set, it is ready for use.
struct threads {
    struct space *space;
    struct recorder *recorder;
    size_t ring_count;
    LIST_HEAD(thread_list, thread) all;
    struct thread_list buckets[THREAD_BUCKETS];
    size_t count;
    enum log_condition rest_condition; // of time left without samples; or LOG_CONDITION_COUNT
    bool counts_from_now;              // and not from their start, for those that are added
    bool has_first_list;
};

// Only frees them.
void threads_deinit(struct threads *threads);

struct thread *threads_find(const struct threads *threads, pid_t tid);

// Finds or adds it. NULL when memory is short.
struct thread *threads_get(struct threads *threads, pid_t tid);

// Adds the new ones and marks those that have ended. Once their last samples are in, the second
// removes those.
void threads_list(struct threads *threads);
void threads_remove_ended(struct threads *threads);

// Reads the start of one as a string. False when there is nothing to read.
bool thread_read_file(const struct threads *threads, struct thread *thread, enum thread_file file,
                      char *text, size_t capacity);

// Reads its clock. That of a running thread may be a tick behind. False when it has ended.
bool thread_read_clock(const struct threads *threads, struct thread *thread);

// The best that is known without reading it.
static inline uint64_t thread_known_cpu_ns(const struct thread *thread) {
    return thread->cpu_ns > thread->explained_ns ? thread->cpu_ns : thread->explained_ns;
}

// The CPU time that nothing explains yet.
static inline uint64_t thread_gap_ns(const struct thread *thread) {
    return thread_known_cpu_ns(thread) - thread->explained_ns;
}

// Gives up on sampling that time.
void thread_explain_gap(struct thread *thread, enum log_condition condition);

// The same for a thread that PROFILE_THREADS leaves out.
void thread_exclude_gap(struct thread *thread);

void thread_read_name(const struct threads *threads, struct thread_facts *facts);

// Looks for its pthread_t and the bounds of its stack, as far as they are unknown.
void thread_locate(const struct threads *threads, struct thread *thread, uintptr_t stack_pointer);

#endif
