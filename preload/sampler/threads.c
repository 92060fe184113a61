#include "sampler/threads.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "channel/clocks.h"
#include "channel/events.h"
#include "sampler/alternate_stack.h"
#include "sampler/masks.h"
#include "sampler/memory_locks.h"
#include "sampler/presence.h"
#include "sampler/recording_call.h"
#include "sampler/signal/handler.h"
#include "sampler/signal/host_sigprof.h"

enum {
    // Room for libc's and other preloads' frames above ours. TLS lies beyond, and may be huge.
    OUTER_FRAMES_BYTES = 2048,

    // The worker doubles this for a thread whenever a walk runs off the end of the copy.
    FIRST_GUESSED_STACK_BYTES = 32 * 1024,

    // The kernel maps nothing this close below the main stack, whatever its limit was at exec.
    LEAST_MAIN_STACK_BYTES = 128 << 20,
    MOST_MAIN_STACK_BYTES = 1 << 30,

    ENDED_THREADS_WORTH_A_WAKE = 32,

    LEAST_CROWD = 16,
    CROWD_PER_CPU = 4,
    // The values of higher keys are on the heap of whichever copy of libc stores the first.
    KEYS_IN_DESCRIPTOR = 32,
};

static pthread_key_t exit_key;
static _Atomic(const struct thread_usher *) usher;

void threads_set_usher(const struct thread_usher *wanted) { atomic_store(&usher, wanted); }

// Waits for the last round of destructors, so that the host's are sampled too.
static void on_thread_exit(void *value) {
    if (++this_thread.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(exit_key, value);
    else
        threads_leave();
}

// Ours is the last key that needs no allocator. A program that reads or deletes a key which it has
// not created yet names key 0, and must not find that to be ours.
bool threads_init(void) {
    uint32_t passed = 0;
    bool has_key;
    while ((has_key = pthread_key_create(&exit_key, on_thread_exit) == 0) &&
           exit_key < KEYS_IN_DESCRIPTOR - 1)
        passed |= UINT32_C(1) << exit_key;
    for (pthread_key_t key = 0; key < KEYS_IN_DESCRIPTOR; key++)
        if (passed >> key & 1)
            pthread_key_delete(key);
    return has_key;
}

bool threads_share_key(const struct key_calls *other) {
    pthread_key_t key = 0;
    do {
        if (other->create(&key, on_thread_exit) != 0)
            return false;
    } while (key < exit_key);
    for (pthread_key_t lower = 0; lower < exit_key; lower++)
        other->delete (lower);
    if (key != exit_key || key >= KEYS_IN_DESCRIPTOR)
        return false;
    // Each copy counts how often it has handed a key out, and ignores a value with another count.
    pthread_setspecific(key, &exit_key);
    bool is_shared = other->get(key) == &exit_key;
    pthread_setspecific(key, this_thread.slot);
    return is_shared;
}

struct slot *threads_claim(void) {
    struct slot *slot = slots_claim(&sampling.slots);
    if (!slot)
        atomic_fetch_add(&sampling.counts.unsampled_threads, 1);
    return slot;
}

void threads_give_back(struct slot *slot) { slots_free(&sampling.slots, slot); }

static void join_crowd(struct slot *slot) {
    atomic_store(&slot->is_in_crowd, true);
    atomic_store(&slot->wants_perf, true);
}

// In a crowd, a thread's first tick may be much of the time that it ever gets, and the worker may
// get no more. So all ask for their perf events at once, unless threads here come and go.
static void look_for_crowd(struct slot *newcomer) {
    uint32_t count = atomic_load(&sampling.counts.timers);
    if (count < LEAST_CROWD || !atomic_load(&sampling.cpu_count) ||
        atomic_load(&sampling.counts.departures) >= count || atomic_load(&recording.perf_is_off) ||
        recording.settings.has_thread_filter ||
        recording.settings.hz * sampling.tick_ns < 3 * SECOND_NS ||
        count < CROWD_PER_CPU * atomic_load(&sampling.cpu_count))
        return;
    join_crowd(newcomer);
    if (!atomic_exchange(&sampling.counts.has_had_crowd, true))
        FOR_EACH_SLOT(slot, &sampling.slots)
            join_crowd(slot);
    sampling_wake_worker(&sampling, WORKER_NAPPING);
}

static void enter(struct slot *slot, uint64_t cpu_base_ns) {
    if (!slot)
        return;
    if (!presence_is_active() || pthread_setspecific(exit_key, slot) != 0 ||
        (!this_thread.alternate_stack && !alternate_stack_install())) {
        atomic_fetch_add(&sampling.counts.unsampled_threads, 1);
        threads_give_back(slot);
        return;
    }
    atomic_store(&slot->facts.tid, sys_thread_id());
    slot->facts.start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    bool is_wall_mode = atomic_load(&recording.counts_waits);
    slot->facts.start_cpu_ns = is_wall_mode ? sys_clock_ns(sys_thread_clock(0, CPU_EXACT)) : 0;
    slot->facts.cpu_base_ns = cpu_base_ns;
    atomic_store(&slot->facts.final_cpu_ns, 0);
    // shared_stacks.c may still be looking at the slot's last thread.
    __atomic_store_n(&slot->facts.stack.lowest, this_thread.stack.lowest, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->facts.stack.top, this_thread.stack.top, __ATOMIC_RELAXED);
    runtime_thread_init(&slot->facts.runtime, (uintptr_t)pthread_self());
    atomic_store(&slot->wants_perf, false);
    atomic_store(&slot->is_in_crowd, false);
    atomic_store(&slot->refuses_ticks, false);
    atomic_store(&slot->facts.guessed_stack_bytes, FIRST_GUESSED_STACK_BYTES);
    atomic_store(&slot->facts.excluded_ns, 0);
    atomic_store(&slot->facts.heartbeat_ns, 0);
    atomic_store(&slot->is_in_call, false);
    atomic_store(&slot->stack_sharing, STACK_PRIVATE);
    atomic_store(&slot->facts.labels, this_thread.labels);
    this_thread.may_not_have_labels = false;
    this_thread.ticks.clock_epoch = atomic_load(&slot->clock_epoch);
    this_thread.slot = slot;
    slot->alternate_stack = this_thread.alternate_stack;
    handler_note_thread_name();
    atomic_store(&slot->state, SLOT_LIVE);
    memory_locks_spare_thread(slot);
    masks_take_over();
    clocks_start_timer(&sampling, slot);
    look_for_crowd(slot);
    if (atomic_load(&usher))
        atomic_load(&usher)->greet();
    if (is_wall_mode)
        sampling_wake_worker(&sampling, WORKER_NAPPING);
}

void threads_enter(struct slot *slot, size_t stack_bytes) {
    // libc keeps a thread's descriptor in the last page of its stack.
    uintptr_t descriptor = (uintptr_t)pthread_self(), frame = (uintptr_t)__builtin_frame_address(0);
    uintptr_t end = (descriptor | (sampling.page_bytes - 1)) + 1;
    if (frame < descriptor && end - frame < stack_bytes) {
        uintptr_t top = MIN(frame + OUTER_FRAMES_BYTES, descriptor);
        this_thread.stack = (struct stack_range){end - stack_bytes, top};
    }
    enter(slot, 0);
}

void threads_enter_main(const void *stack_top, uint64_t cpu_base_ns) {
    struct rlimit64 limit = {0, 0};
    SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    uintptr_t bytes =
        (uintptr_t)MIN(MAX(limit.rlim_cur, LEAST_MAIN_STACK_BYTES), MOST_MAIN_STACK_BYTES);
    uintptr_t top = (uintptr_t)stack_top;
    if (top - (uintptr_t)__builtin_frame_address(0) < bytes)
        this_thread.stack = (struct stack_range){top - bytes, top};
    enter(threads_claim(), cpu_base_ns);
}

struct thread_labels *threads_map_labels(void) {
    if (this_thread.may_not_have_labels || !presence_is_installed())
        return NULL;
    // The main thread may push labels before it is entered.
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS);
    if (!this_thread.labels && (this_thread.slot || sys_thread_id() == sampling.pid))
        this_thread.labels = sys_map(sizeof *this_thread.labels);
    this_thread.may_not_have_labels = !this_thread.labels;
    if (this_thread.slot)
        atomic_store(&this_thread.slot->facts.labels, this_thread.labels);
    sys_change_mask(SIG_SETMASK, mask);
    return this_thread.labels;
}

void threads_expect_strangers(void) {
    if (atomic_load(&sampling.expects_strangers) || !sampling_is_on(&sampling))
        return;
    atomic_store(&sampling.expects_strangers, true);
    sampling_wake_worker(&sampling, WORKER_NAPPING);
}

static void unmap_labels(struct slot *slot) {
    this_thread.may_not_have_labels = true;
    this_thread.labels = NULL;
    struct thread_labels *labels = atomic_exchange(&slot->facts.labels, NULL);
    if (labels)
        SYS(munmap, labels, sizeof *labels);
}

// Without a worker, each thread that ends frees the slots of all that have.
static void bury_ended_threads(void) {
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS);
    if (lock_try(&sampling.gate)) {
        FOR_EACH_SLOT(slot, &sampling.slots) {
            if (atomic_load(&slot->state) != SLOT_ENDED ||
                lifecycle_has_worker(&sampling.lifecycle))
                continue;
            while (events_peek(&slot->samples))
                events_pop(&slot->samples, &sampling.pool);
            while (events_peek(&slot->calls))
                atomic_fetch_sub(&sampling.counts.call_pool_bytes,
                                 events_pop(&slot->calls, &sampling.pool));
            atomic_fetch_sub(&sampling.counts.ended_threads, 1);
            threads_give_back(slot);
        }
        lock_release(&sampling.gate);
    }
    sys_change_mask(SIG_SETMASK, mask);
}

void threads_leave(void) {
    struct slot *slot = this_thread.slot;
    if (!slot || !presence_is_active())
        return;
    recording_call_before_jump(UINTPTR_MAX); // it may have been cancelled at any instruction
    if (atomic_load(&usher))
        atomic_load(&usher)->see_off();
    atomic_store(&slot->refuses_ticks, true);
    clocks_stop(&sampling, slot);
    masks_hand_back();
    handler_note_thread_name();
    this_thread.slot = NULL;
    this_thread.heap = NULL;
    this_thread.locks = NULL;
    atomic_store(&slot->takes_sigprof, false);
    alternate_stack_remove();
    unmap_labels(slot);

    slot->facts.end_ns = sys_clock_ns(CLOCK_MONOTONIC);
    atomic_store(&slot->facts.final_cpu_ns, sys_clock_ns(sys_thread_clock(0, CPU_EXACT)));
    uint32_t departure = atomic_fetch_add(&sampling.counts.departures, 1);
    atomic_store(&sampling.departed[departure % REMEMBERED_DEPARTURES], slot->facts.tid);
    uint32_t ended = atomic_fetch_add(&sampling.counts.ended_threads, 1) + 1;
    atomic_store(&slot->state, SLOT_ENDED);
    sampling_wake_worker(&sampling,
                         ended >= ENDED_THREADS_WORTH_A_WAKE ? WORKER_NAPPING : WORKER_IDLE);
    if (presence_phase() == PHASE_STRANDED || presence_phase() == PHASE_FAILED)
        bury_ended_threads();
}

void threads_after_fork(void) {
    // A child inherits neither timers nor the mappings of perf events.
    FOR_EACH_SLOT(slot, &sampling.slots) {
        struct thread_labels *labels = atomic_load(&slot->facts.labels);
        if (labels && labels != this_thread.labels)
            SYS(munmap, labels, sizeof *labels);
    }
    slots_free_all(&sampling.slots);
    host_sigprof_drop_held();
    this_thread.slot = NULL;
    this_thread.heap = NULL;
    this_thread.locks = NULL;
    enter(threads_claim(), 0);
}
