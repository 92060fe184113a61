#include "heap/sender.h"

#include <sys/param.h>

#include "channel/events.h"
#include "channel/runtime_board.h"
#include "common/hash.h"
#include "heap/chooser.h"
#include "heap/glances.h"
#include "heap/turn.h"
#include "sampler/presence.h"
#include "sampler/recording_call.h"
#include "sampler/signal/runtime_copy.h"
#include "sampler/signal/summons.h"
#include "sampler/trace.h"

enum {
    // Of PATIENCE_WAIT_NS each; and no longer than this for one call on the log.
    WAITS_FOR_ROOM = 20,
    MOST_LOG_CALL_NS = 500 * 1000 * 1000,

    BYTES_WORTH_A_WAKE = HEAP_RING_BYTES / 8,

    // The worker learns its rules from captures, so a thread that runs far ahead of it would only
    // copy the same stacks again.
    CAPTURES_WORTH_A_WAKE = 24,
    MOST_WAITING_CAPTURES = 128,
    MOST_WAITING_CAPTURE_BYTES = 2 << 20,

    WAKES_APART_NS = 20 * 1000 * 1000,

    EVENTS_PER_BATCH = 32,
    FLOOD_BATCH_NS = EVENTS_PER_BATCH * 1000,

    // The recorder must keep each stack that has a key, so the keys start afresh now and then.
    KNOWN_KEYS = 16 * 1024, // unless every allocation is recorded
    DEFINITIONS_PER_KEY = 2,
};

// A fork makes this anew.
static struct sender {
    bool is_worker_stuck;
    uint32_t stuck_at;
    bool is_flood, has_much_memory;
    uint64_t unseen_bytes, bytes_worth_a_wake, woken_ns;
    uint32_t batch_events;
    uint64_t now_ns, batch_ns, tick_ns;
    uint32_t definition_count;
    size_t used_keys;     // of the table, perhaps under earlier settings
    uint64_t defined_key; // by the event that is reserved, or 0
} sender;

static uint64_t *known_keys;

void sender_open(struct sender_memory *memory) { known_keys = memory->known_keys; }

static size_t key_count(void) { return chooser_picks_all() ? MOST_KNOWN_KEYS : KNOWN_KEYS; }

static uint64_t *place_of_key(uint64_t key) { return &known_keys[key & (key_count() - 1)]; }

void sender_end(void) {
    bool is_urgent = ring_used_bytes(&sampling.heap.ring) >= BYTES_WORTH_A_WAKE ||
                     atomic_load(&sampling.heap.waiting_captures) >= CAPTURES_WORTH_A_WAKE ||
                     sender.has_much_memory;
    sender.has_much_memory = false;
    turn_release(); // which also comes between the events and the look at the worker's news
    sampling_wake_worker(&sampling, is_urgent ? WORKER_NAPPING : WORKER_IDLE);
}

// A worker that has stepped aside, or that waits for a fork, may well be waiting for this thread.
static int waits_for_room(void) {
    uint64_t log_call_start_ns = atomic_load(&line.log_call_start_ns);
    if ((log_call_start_ns && quick_now_ns() - log_call_start_ns > MOST_LOG_CALL_NS) ||
        !presence_is_active() || lock_is_mine(&sampling.gate) ||
        recording.settings.test_hold_path[0])
        return 0;
    return presence_phase() == PHASE_ACTIVE ? WAITS_FOR_ROOM : presence_phase() == PHASE_AWAY;
}

// False unless the worker has taken something out of the ring since it was at `consumed`.
static bool await_worker(uint32_t consumed) {
    struct heap_queue *queue = &sampling.heap;
    if (consumed == atomic_load(&queue->ring.written) ||
        (sender.is_worker_stuck && consumed == sender.stuck_at))
        return false;
    for (int waits = 0; atomic_load(&queue->ring.consumed) == consumed;) {
        if ((sender.is_worker_stuck = waits >= waits_for_room())) {
            sender.stuck_at = consumed;
            atomic_store(&queue->has_waiter, false);
            return false;
        }
        atomic_store(&queue->has_waiter, true);
        sampling_wake_worker(&sampling, WORKER_NAPPING);
        waits += sys_wait(&queue->ring.consumed, consumed, PATIENCE_WAIT_NS) == -ETIMEDOUT;
    }
    return true;
}

static uint64_t read_clock(void) { return sender.now_ns = quick_now_ns(); }

// The clock is a good part of an event's cost. While events come in a flood, a few in a row share a
// reading, unless the kernel's tick shows that the flood has paused.
static uint64_t event_time_ns(void) {
    bool has_tick_clock = atomic_load(&launch.stage) == LAUNCH_DONE;
    uint64_t tick_ns = has_tick_clock ? launch.last_tick_ns() : 0;
    if (++sender.batch_events < EVENTS_PER_BATCH)
        return sender.is_flood && tick_ns == sender.tick_ns ? sender.now_ns : read_clock();
    sender.is_flood = has_tick_clock && read_clock() - sender.batch_ns < FLOOD_BATCH_NS;
    sender.batch_ns = has_tick_clock ? sender.now_ns : read_clock();
    sender.tick_ns = tick_ns;
    sender.batch_events = 0;
    return sender.now_ns;
}

struct event *sender_reserve(enum event_kind kind, size_t bytes) {
    struct ring *ring = &sampling.heap.ring;
    struct event *event;
    uint32_t consumed;
    do
        consumed = atomic_load(&ring->consumed);
    while (!(event = events_reserve(ring, &sampling.pool, bytes, EVENT_IN_RING)) &&
           await_worker(consumed));
    if (event)
        *event = (struct event){kind == EVENT_MAPPING ? read_clock() : event_time_ns(), kind, 0};
    sender.defined_key = 0;
    return event;
}

void sender_commit(void) {
    struct ring *ring = &sampling.heap.ring;
    recording_call_commit(ring);
    // The worker's core has the lines ahead, and the end of the turn would wait for them.
    __builtin_prefetch(ring->bytes + (ring->reserved_up_to + 512) % HEAP_RING_BYTES, 1);
    if (sender.defined_key) {
        sender.used_keys = MAX(sender.used_keys, key_count());
        atomic_thread_fence(memory_order_release); // a fork may copy them at any moment
        *place_of_key(sender.defined_key) = sender.defined_key;
        sender.definition_count++;
    }
}

// Churn looks the same from here, so each wake in a row takes twice as much.
void sender_note_bytes(uint64_t bytes) {
    if (sender.now_ns - sender.woken_ns > WAKES_APART_NS)
        sender.bytes_worth_a_wake = LEAST_HEAP_GROWTH_BYTES;
    if ((sender.unseen_bytes += bytes) < sender.bytes_worth_a_wake)
        return;
    sender.has_much_memory = true;
    sender.unseen_bytes = 0;
    sender.bytes_worth_a_wake *= 2;
    sender.woken_ns = sender.now_ns;
}

void sender_forget_keys(void) {
    for (size_t i = 0; i < sender.used_keys; i++)
        ((volatile uint64_t *)known_keys)[i] = 0;
    sender.used_keys = sender.definition_count = 0;
}

static bool has_room_for_capture(void) {
    return ring_used_bytes(&sampling.heap.ring) == 0 ||
           (atomic_load(&sampling.heap.waiting_captures) < MOST_WAITING_CAPTURES &&
            atomic_load(&sampling.counts.call_pool_bytes) < MOST_WAITING_CAPTURE_BYTES);
}

static struct calling_event *reserve_with_capture(enum event_kind kind, size_t bytes) {
    struct ring *ring = &sampling.heap.ring;
    struct event *event;
    uint32_t consumed;
    do {
        consumed = atomic_load(&ring->consumed);
        event = has_room_for_capture() ? recording_call_capture(ring, (uint32_t)bytes) : NULL;
    } while (!event && await_worker(consumed));
    if (!event)
        return NULL;
    *event = (struct event){read_clock(), kind, (uint32_t)bytes};
    atomic_fetch_add(&sampling.heap.waiting_captures, 1);
    sender.defined_key = 0;
    return (struct calling_event *)event;
}

static uint64_t key_of(const struct stack_trace *trace, uint64_t runtime_hash) {
    uint64_t key = trace->frames[trace->count - 1].hash;
    key = runtime_hash ? hash_number(hash_number(key, runtime_hash), 0) : key;
    return key + (key == 0);
}

static bool is_known(uint64_t key) { return *place_of_key(key) == key; }

// Sends the stack along with the caller's key. `frames` may be NULL.
static struct event *reserve_with_definition(enum event_kind kind, size_t bytes,
                                             const struct stack_trace *trace,
                                             const struct runtime_frames *frames,
                                             struct caller *caller) {
    uint32_t count = caller->address_count = (uint16_t)trace->count;
    size_t frames_at = bytes + caller_address_bytes(caller);
    size_t frames_bytes = frames ? runtime_frames_bytes(frames) : 0;
    struct event *event = sender_reserve(kind, frames_at + frames_bytes);
    if (!event)
        return NULL;
    volatile uintptr_t *addresses = (uintptr_t *)((uintptr_t)event + bytes);
    for (uint32_t i = 0; i < count; i++)
        addresses[i] = trace->frames[count - 1 - i].key;
    for (uint32_t i = 0; caller->has_runtime && i < count; i++)
        addresses[count + i] = this_thread.stack.top - trace->frames[count - 1 - i].depth;
    if (frames)
        arch_copy((uint8_t *)event + frames_at, frames, frames_bytes);
    event->monotonic_ns = read_clock(); // which says whether its modules can be known
    caller->module_generation = generations_stamp(&sampling.generations);
    sender.defined_key = caller->key;
    return event;
}

// The hash of a glance stands for the frames, if there is one.
static struct event *reserve_with_read(enum event_kind kind, size_t bytes,
                                       const struct stack_trace *trace,
                                       const struct runtime *runtime, uint64_t glance,
                                       struct caller *caller) {
    const struct runtime_frames *frames;
    struct room_claim *claim = runtime_copy_begin_alone(glance ? glances_pages() : NULL, &frames);
    if (frames && !glance)
        glances_prepare(runtime);
    caller->key = key_of(trace, glance && claim ? glance : runtime_frames_hash(frames));
    caller->has_runtime = true;
    caller->runtime_depth = (frames ? frames->count : 0U) & 0x7fffU;
    struct event *event = is_known(caller->key) && !(frames && frames->thread_name.bytes)
                              ? sender_reserve(kind, bytes)
                              : reserve_with_definition(kind, bytes, trace, frames, caller);
    runtime_copy_end(claim);
    return event;
}

static bool runs_through(const struct stack_trace *trace, struct address_range module) {
    for (uint32_t i = 0; i < trace->count; i++)
        if (address_range_holds(module, trace->frames[i].key - 1))
            return true;
    return false;
}

// `runtime` may be NULL.
static struct event *reserve_with_trace(enum event_kind kind, size_t bytes,
                                        const struct stack_trace *trace,
                                        const struct runtime *runtime, struct caller *caller) {
    bool has_runtime = runtime && runs_through(trace, runtime->module);
    uint64_t glance = has_runtime ? glances_take(runtime, trace->epoch) : 0;
    caller->key = key_of(trace, glance);
    if ((glance || !has_runtime) && is_known(caller->key))
        return sender_reserve(kind, bytes);
    return has_runtime ? reserve_with_read(kind, bytes, trace, runtime, glance, caller)
                       : reserve_with_definition(kind, bytes, trace, NULL, caller);
}

struct calling_event *sender_reserve_with_caller(enum event_kind kind, size_t bytes,
                                                 const struct rule_walk *here) {
    if (sender.definition_count >= DEFINITIONS_PER_KEY * key_count() &&
        sender_reserve(EVENT_NEW_KEYS, sizeof(struct event))) {
        sender_commit();
        sender_forget_keys();
    }
    struct caller caller = {.thread = this_thread.slot};
    struct calling_event *event = NULL;
    struct heap_thread *thread = this_thread.heap;
    const struct runtime_board *board = runtime_copy_board();
    const struct runtime *runtime = board ? &board->runtime : NULL;
    if (thread && !(runtime && runtime_needs_stack(runtime)) &&
        trace_take_native(&thread->trace, *here))
        event = (struct calling_event *)reserve_with_trace(kind, bytes, &thread->trace, runtime,
                                                           &caller);
    else if (!this_thread.slot || !(event = reserve_with_capture(kind, bytes)))
        event = (struct calling_event *)sender_reserve(kind, bytes);
    if (event)
        event->caller = caller;
    return event;
}

void sender_after_fork(void) {
    sender_forget_keys();
    sender = (struct sender){0};
}
