// What the threads and their signal handlers write: their events, counts, and calls for the worker.
// All of it is safe in signal context.
#ifndef CHANNEL_SAMPLING_H
#define CHANNEL_SAMPLING_H

#include "channel/heap_queue.h"
#include "channel/lifecycle.h"
#include "channel/lock.h"
#include "channel/own_memory.h"
#include "channel/pool.h"
#include "channel/reapings.h"
#include "channel/slots.h"
#include "channel/sys.h"
#include "common/events/generations.h"
#include "common/events/known_modules.h"

// A napping worker comes back soon by itself. An idle one must be told of the next event.
enum worker_rest { WORKER_AWAKE, WORKER_NAPPING, WORKER_IDLE };

enum lock_hooks { LOCK_HOOKS_OUT, LOCK_HOOKS_IN, LOCK_HOOKS_REFUSED };

enum { REMEMBERED_DEPARTURES = 256 };

// A fork makes these anew.
struct sampling_counts {
    _Atomic uint32_t timers, perf_events;
    _Atomic uint32_t stack_rings;       // the kernel's, in which captures wait unseen
    _Atomic uint32_t ended_threads;     // whose slots wait for the worker
    _Atomic uint32_t departures;        // all threads that have left the table
    _Atomic uint32_t unsampled_threads; // that got no slot or no timer
    _Atomic uint32_t untimed_ticks;     // in the kernel, while `defers_timers` is false
    _Atomic uint32_t debt_ns;           // see weights_of_handover
    _Atomic uint32_t lost_markers;      // of threads that have no slot
    _Atomic uint32_t toggles;           // signals that the worker has yet to act on
    _Atomic uint32_t open_id_changes;   // calls of the host's that a hook will pass on
    _Atomic size_t call_pool_bytes;     // the part of the pool that the API's calls hold
    _Atomic bool has_had_crowd;         // of threads, which then all asked for perf events
    _Atomic int raw_exit_status;        // 1 plus that of the last thread to leave by SYS_exit
};

// A handler starts with cold caches, so what it reads lies together.
struct sampling {
    struct lifecycle lifecycle;
    _Atomic bool is_sigprof_lent;  // libc has its action for a moment, so no clock may run
    _Atomic bool is_sigprof_taken; // by a call that no hook saw, with the same result
    _Atomic bool is_untimed;       // the recording has no use for clocks
    _Atomic uint8_t lock_hooks;    // enum lock_hooks
    pid_t pid;
    size_t page_bytes;
    uint64_t tick_ns;
    _Atomic bool defers_timers;              // the kernel is known to; see channel/deferral.h
    _Atomic bool has_no_unknown_filter;      // for sure: each seccomp filter was read or tried out
    _Atomic bool may_have_unknown_filter;    // false also where they cannot be counted
    _Atomic bool must_not_read_self;         // one kills for process_vm_readv
    _Atomic bool must_not_write_self;        // or for process_vm_writev
    _Atomic bool has_goroutine_layout;       // which then never changes
    _Atomic(struct runtime_board *) runtime; // NULL unless there is one that can be read

    _Atomic bool has_news;        // there is work besides the request
    _Atomic bool has_urgent_news; // and it should not wait for the next flush
    _Atomic uint32_t worker_rest; // enum worker_rest; a futex

    // The worker holds this whenever it is at work, so that a fork finds its memory consistent. It
    // lets go while it opens or writes the log, which may take any time.
    struct lock gate;

    _Atomic bool expects_strangers; // a hook sets it, and the worker clears it after a while
    _Atomic bool expects_runtime;   // a library was loaded, which may be an interpreter
    struct generations generations;
    struct sampling_counts counts;
    _Atomic uint64_t awaited_signals; // by the host, so a pending toggle must be left for it
    bool (*holds_sigprof)(void);      // for the worker; see sampler/signal/host_reset.h
    struct pool pool;
    void *pool_memory;
    struct runtime_board *runtime_memory; // the worker's, once it has needed a board
    struct own_memory own_memory;
    _Atomic uint32_t cpu_count; // that the worker may run on; 0 if it may not ask
    _Atomic bool has_go;        // whose runtime exits by a system call that no hook sees
    struct goroutine_layout goroutine_layout;
    struct heap_queue heap;
    struct reapings reapings;
    struct slot_table slots;
    struct known_modules known_modules;

    // The threads that left the table last. The kernel lists them for a moment longer.
    _Atomic pid_t departed[REMEMBERED_DEPARTURES];
};

static inline bool sampling_is_possible(const struct sampling *sampling) {
    bool is_drained = lifecycle_has_worker(&sampling->lifecycle) ||
                      lifecycle_phase(&sampling->lifecycle) == PHASE_UNATTENDED;
    return is_drained && !atomic_load(&sampling->is_sigprof_lent);
}

static inline bool sampling_is_on(const struct sampling *sampling) {
    return lifecycle_recording(&sampling->lifecycle) == RECORDING_RUNNING &&
           sampling_is_possible(sampling);
}

// Whether process_vm_readv is safe to call.
static inline bool sampling_may_read_self(const struct sampling *sampling) {
    return !atomic_load(&sampling->must_not_read_self) &&
           !atomic_load(&sampling->may_have_unknown_filter);
}

// The same for process_vm_writev, which is only faster.
static inline bool sampling_may_write_self(const struct sampling *sampling) {
    return !atomic_load(&sampling->must_not_write_self) &&
           atomic_load(&sampling->has_no_unknown_filter);
}

// Whether a worker will read the heap's events.
static inline bool heap_is_heard(const struct sampling *sampling) {
    enum phase phase = lifecycle_phase(&sampling->lifecycle);
    return (phase == PHASE_ACTIVE || phase == PHASE_AWAY || phase == PHASE_ENDING) &&
           !atomic_load(&sampling->heap.is_refused);
}

static inline bool sampling_has_waiting_captures(struct sampling *sampling) {
    FOR_EACH_SLOT(slot, &sampling->slots)
        if (ring_used_bytes(&slot->samples) > 0 || ring_used_bytes(&slot->calls) > 0)
            return true;
    return ring_used_bytes(&sampling->heap.ring) > 0;
}

// Wakes the worker if it rests at least as deeply as `from`.
static inline void sampling_wake_worker(struct sampling *sampling, enum worker_rest from) {
    // The worker stores its rest and then reads these.
    _Atomic bool *news = from == WORKER_IDLE ? &sampling->has_news : &sampling->has_urgent_news;
    if (!atomic_load(news))
        atomic_store(news, true);
    if (atomic_load(&sampling->worker_rest) >= from &&
        atomic_exchange(&sampling->worker_rest, WORKER_AWAKE) != WORKER_AWAKE)
        sys_wake(&sampling->worker_rest);
}

#endif
