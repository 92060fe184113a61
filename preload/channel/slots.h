// The thread table: a slot for each thread that a hook has seen.
//
// Slots are reused but never unmapped, so any thread or signal handler may walk the table at any
// time. A slot goes round this cycle, and each step is a store that publishes what came before:
//
//   FREE -> CLAIMED    by the thread that is about to start another
//   CLAIMED -> LIVE    by the new thread, or back to FREE when it never starts
//   LIVE -> ENDED      by the thread as it ends; it does not touch the slot again
//   ENDED -> FREE      by the worker, once it has drained the rings; if there is none, by
//                      the next thread that ends
#ifndef CHANNEL_SLOTS_H
#define CHANNEL_SLOTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "channel/heap_queue.h"
#include "channel/lock_thread.h"
#include "channel/ring.h"
#include "common/events/thread.h"

enum slot_state { SLOT_FREE, SLOT_CLAIMED, SLOT_LIVE, SLOT_ENDED };

// See sampler/shared_stacks.h.
enum stack_sharing { STACK_PRIVATE, STACK_BEING_SHARED, STACK_SHARED };

enum { SAMPLE_RING_BYTES = 32 * 1024, CALL_RING_BYTES = 256 * 1024, SLOTS_PER_GROUP = 63 };

// What a new thread needs in order to run the host's function.
struct thread_launch {
    void (*function)(void);
    void *argument;
    size_t stack_bytes;
};

// The worker's own.
struct slot_notes {
    struct recorded_thread *recorded; // NULL until the recorder knows the thread
    uint32_t perf_tried_epoch;
    uint32_t sample_count;
};

// A thread's clocks at some moment.
struct clock_mark {
    _Atomic uint64_t exact_ns, user_ns, system_ns;
};

struct slot {
    _Atomic uint32_t state; // enum slot_state
    struct thread_facts facts;

    // The handler may interrupt a call that is sending an event, so each has a ring of its own.
    struct ring samples;
    struct ring calls; // the thread maps its bytes for the first event
    _Atomic uint32_t lost_sample_count, lost_marker_count;
    _Atomic uint64_t lost_ns;

    _Atomic int timer;               // 1 plus the kernel's id; 0 for none
    _Atomic(void *) perf_page;       // the mapping that keeps the perf event alive
    _Atomic uint32_t perf_period_ns; // 0 while the timer alone serves
    _Atomic uint32_t clock_epoch;    // advances whenever the timer is started
    struct clock_mark origin;        // at that start; stored before the epoch advances
    struct clock_mark explained;     // up to here, time has a tick or a condition; or exact_ns is 0
    _Atomic bool is_timer_user_only; // see sampling.defers_timers
    _Atomic bool is_denied_perf;     // it asked for a perf event in vain
    _Atomic bool is_in_crowd;   // it asked for a perf event before any tick, and may never meet one
    _Atomic bool wants_perf;    // it has run long enough to be worth a perf event
    _Atomic bool refuses_ticks; // its clocks must stay off for now
    // Each is set before the thread looks whether a recording runs. Whoever ends one does the
    // reverse, and may then count on the settings, the pool and the rings being left alone.
    _Atomic bool is_in_handler, is_in_call;
    _Atomic uint8_t stack_sharing; // enum stack_sharing
    _Atomic bool takes_sigprof;    // the host's own SIGPROF may be handed to it
    // Signals that tell it of one: counted before they are sent, after that, and once they came.
    _Atomic uint32_t offers_begun, offers_sent, offers_settled;

    _Atomic(struct heap_thread *) heap;  // once it has allocated in heap mode
    _Atomic(struct lock_thread *) locks; // likewise in lock mode

    void *alternate_stack; // ours, while the slot is LIVE
    struct thread_launch launch;
    struct slot_notes notes;
};

struct slot_group {
    _Atomic(struct slot_group *) next;
    _Atomic uint32_t used; // the slots from here on have never been claimed
    struct slot slots[SLOTS_PER_GROUP];
};

struct slot_table {
    struct slot_group first;
    _Atomic uint32_t mirror_count;
};

// Signal context too. `break` leaves only the current group.
#define FOR_EACH_SLOT(slot_, table)                                                                \
    for (struct slot_group *group_ = &(table)->first; group_; group_ = atomic_load(&group_->next)) \
        for (struct slot * (slot_) = group_->slots, *end_ = (slot_) + atomic_load(&group_->used);  \
             (slot_) < end_; (slot_)++)

static inline bool slot_is_busy(const struct slot *slot) {
    return atomic_load(&slot->is_in_handler) || atomic_load(&slot->is_in_call);
}

static inline bool slot_has_offer(const struct slot *slot) {
    return atomic_load(&slot->offers_begun) != atomic_load(&slot->offers_settled);
}

// A slot with an empty ring, or NULL when memory is short. Uses no allocator and no lock.
struct slot *slots_claim(struct slot_table *table);

// Only a few threads get one: the images of more would not stay in the caches.
void slots_add_mirror(struct slot_table *table, struct slot *slot);

// Makes a slot FREE. Its clocks must be stopped and its rings drained.
void slots_free(struct slot_table *table, struct slot *slot);

// In a forked child, where no slot has a thread or a clock any more.
void slots_free_all(struct slot_table *table);

#endif
