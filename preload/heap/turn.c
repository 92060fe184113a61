#include "heap/turn.h"

#include "sampler/signal/state.h"

enum { SPINS = 200, WAIT_NS = 10 * 1000 * 1000, BLOCK_WAITS = 150, MAPPING_WAITS = 10 };

// The word holds the owner's number, and the first bit when someone may be waiting. The number of a
// thread that has a slot is made of its id and the second bit.
enum { WANTED = 1, HAS_SLOT = 2, NUMBER_SHIFT = 2 };

static _Atomic uint32_t word, last_number;
static _Atomic bool is_stuck, was_ever_stuck;

static __thread struct {
    uint32_t number; // for a thread without a slot; 0 until it is needed
    uintptr_t frame; // of the call that takes or has the turn, or 0
} own __attribute__((tls_model("initial-exec")));

static uint32_t number_of(const struct slot *slot) {
    return (uint32_t)atomic_load_explicit(&slot->facts.tid, memory_order_relaxed) << NUMBER_SHIFT |
           HAS_SLOT;
}

static uint32_t own_number(void) {
    if (this_thread.slot)
        return number_of(this_thread.slot);
    while (own.number == 0)
        own.number = atomic_fetch_add(&last_number, 1 << NUMBER_SHIFT);
    return own.number;
}

static bool has_ended(uint32_t number) {
    if (!(number & HAS_SLOT))
        return false;
    FOR_EACH_SLOT(slot, &sampling.slots) {
        enum slot_state state = atomic_load(&slot->state);
        if (state != SLOT_FREE && state != SLOT_ENDED && number_of(slot) == number)
            return false;
    }
    return true;
}

// A thread that is cancelled, or that exits in a signal handler, may leave its event half written.
static bool inherit_as(uint32_t value) {
    uint32_t seen = atomic_load(&word);
    if (!has_ended(seen & ~(uint32_t)WANTED) ||
        !atomic_compare_exchange_strong(&word, &seen, value))
        return false;
    atomic_store(&sampling.heap.is_broken, true);
    return true;
}

static bool try_as(uint32_t value) {
    uint32_t free = 0;
    return atomic_load_explicit(&word, memory_order_relaxed) == 0 &&
           atomic_compare_exchange_strong(&word, &free, value);
}

static bool await(uint32_t number, int most_waits) {
    const struct heap_queue *queue = &sampling.heap;
    uint32_t written = atomic_load(&queue->ring.written);
    for (int waits = 0; !try_as(number | WANTED);) {
        if (!heap_is_heard(&sampling))
            return false;
        if ((waits > 0 || atomic_load(&is_stuck)) && inherit_as(number | WANTED))
            return true;
        if (waits >= BLOCK_WAITS)
            atomic_store(&is_stuck, true);
        if (atomic_load(&is_stuck) || (waits >= most_waits && !atomic_load(&queue->has_waiter)))
            return false;
        uint32_t seen = atomic_load(&word), before = written;
        if (seen && atomic_compare_exchange_strong(&word, &seen, seen | WANTED))
            waits += sys_wait(&word, seen | WANTED, WAIT_NS) == -ETIMEDOUT;
        if ((written = atomic_load(&queue->ring.written)) != before)
            waits = 0;
    }
    return true;
}

bool turn_take(enum turn_patience patience) {
    if (own.frame)
        return false;
    uint32_t number = own_number();
    own.frame = (uintptr_t)__builtin_frame_address(0);
    atomic_signal_fence(memory_order_seq_cst);
    for (int spins = 0; spins < SPINS; spins++)
        if (try_as(number))
            return true;
    if (await(number, patience == TURN_FOR_BLOCK     ? BLOCK_WAITS
                      : atomic_load(&was_ever_stuck) ? 1
                                                     : MAPPING_WAITS))
        return true;
    atomic_store(&was_ever_stuck, true);
    own.frame = 0;
    return false;
}

void turn_release(void) {
    if (atomic_load_explicit(&is_stuck, memory_order_relaxed))
        atomic_store(&is_stuck, false);
    if (atomic_exchange(&word, 0) & WANTED)
        SYS(futex, &word, FUTEX_WAKE_PRIVATE, 1);
    own.frame = 0;
}

bool turn_is_interrupted(void) { return own.frame != 0; }

bool turn_is_left_by(uintptr_t target) {
    if (!own.frame || own.frame >= target)
        return false;
    bool is_mine = (atomic_load(&word) & ~(uint32_t)WANTED) == own_number();
    if (!is_mine)
        own.frame = 0;
    return is_mine;
}

void turn_after_fork(void) {
    atomic_store(&word, 0);
    atomic_store(&is_stuck, false);
}
