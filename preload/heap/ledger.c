#include "heap/ledger.h"

#include <sys/param.h>

#include "heap/glances.h"
#include "heap/sender.h"
#include "heap/turn.h"
#include "sampler/memory_locks.h"
#include "sampler/recording_call.h"

struct memory {
    uint8_t ring[HEAP_RING_BYTES];
    _Atomic uint32_t cells[(1 << CELL_BITS) / 32];
    _Atomic uint32_t intervals[STRATUM_COUNT];
    struct orphans orphans;
    struct sender_memory sender;
};

static struct memory *memory;
_Atomic uint32_t *ledger_cells;

// Of keys alone. Whoever has the sender's turn writes it.
static struct address_table table;

static void *map_table(size_t bytes) {
    void *entries = sys_map(bytes);
    if (entries) {
        atomic_store(&sampling.heap.table, (uintptr_t)entries);
        atomic_store(&sampling.heap.table_bytes, bytes);
        memory_locks_spare(entries, bytes);
    }
    return entries;
}

static void unmap_table(void *entries, size_t bytes) { SYS(munmap, entries, bytes); }

static void mark_cell(uint32_t cell, bool is_held) {
    uint32_t bit = UINT32_C(1) << cell % 32;
    uint32_t word = atomic_load_explicit(&ledger_cells[cell / 32], memory_order_relaxed);
    atomic_store_explicit(&ledger_cells[cell / 32], is_held ? word | bit : word & ~bit,
                          memory_order_relaxed);
}

static void expect_free(uintptr_t block) { mark_cell(address_cell(block), true); }

bool ledger_open(void) {
    if (!memory && !(memory = sys_map(sizeof *memory)))
        return false;
    SYS(madvise, memory, sizeof *memory, MADV_DONTDUMP);
    own_memory_add(&sampling.own_memory, (uintptr_t)memory, sizeof *memory);
    table = (struct address_table){
        .entry_bytes = sizeof(uint64_t), .map = map_table, .unmap = unmap_table};
    memory_locks_spare(memory, sizeof *memory);
    ledger_cells = memory->cells;
    sender_open(&memory->sender);
    glances_open(expect_free);
    sampling.heap.orphans = &memory->orphans;
    ring_init(&sampling.heap.ring, memory->ring, HEAP_RING_BYTES);
    atomic_store(&sampling.heap.intervals, memory->intervals);
    return true;
}

static void clear_words(_Atomic uint32_t *words, size_t bytes) {
    if (SYS(madvise, words, bytes, MADV_DONTNEED) == 0)
        return;
    for (size_t i = 0; i < bytes / sizeof *words; i++) // the host has locked its memory
        atomic_store_explicit(&words[i], 0, memory_order_relaxed);
}

static void forget_blocks(void) {
    atomic_store(&sampling.heap.table, 0);
    glances_forget_blocks();
    address_table_clear(&table);
    clear_words(memory->cells, sizeof memory->cells);
}

// When every block is recorded, a table of them would only tell that each free is to be sent. Their
// cells then stay marked.
static bool needs_entry(uint64_t key) { return !chooser_picks_all() || (key & POOL_KEY); }

static bool send_key(enum event_kind kind, uint64_t key) {
    struct free_event *event = (struct free_event *)sender_reserve(kind, sizeof *event);
    if (event) {
        event->key = key;
        sender_commit();
    }
    return event != NULL;
}

static bool take_out(uint64_t key, enum event_kind kind) {
    uint64_t *entry = needs_entry(key) ? address_table_find(&table, key) : NULL;
    bool is_known = entry || !needs_entry(key);
    if (is_known && !send_key(kind, key))
        atomic_store(&sampling.heap.is_broken, true);
    if (entry)
        address_table_remove(&table, entry);
    if (!chooser_picks_all() &&
        !address_table_find_in_cell(&table, address_cell(key), 0, UINT64_MAX))
        mark_cell(address_cell(key), false);
    return is_known;
}

// One that is there already had a free that passed us by. False when memory is short.
static bool put_in(uint64_t key) {
    bool is_there = needs_entry(key) && ledger_may_hold((void *)(uintptr_t)key) &&
                    address_table_find(&table, key);
    if (needs_entry(key) && !is_there && !address_table_add(&table, key))
        return false;
    mark_cell(address_cell(key), true);
    return true;
}

static bool send_mapping(const struct mapping_event *change, bool needs_caller) {
    struct rule_walk here = rule_walk_here();
    struct mapping_event *event =
        needs_caller ? (void *)sender_reserve_with_caller(EVENT_MAPPING, sizeof *event, &here)
                     : (void *)sender_reserve(EVENT_MAPPING, sizeof *event);
    if (!event)
        return false;
    struct calling_event call = {event->call.head,
                                 needs_caller ? event->call.caller : (struct caller){.key = 0}};
    *event = *change;
    event->call = call;
    sender_commit();
    if (needs_caller)
        sender_note_bytes(change->bytes);
    return true;
}

static void adopt_orphans(void) {
    struct orphans *orphans = &memory->orphans;
    atomic_store(&orphans->has_any, false);
    for (size_t i = 0; i < MOST_ORPHANS; i++) {
        struct orphan orphan = orphan_in(&orphans->places[i]);
        if (!orphan.key)
            continue;
        struct mapping_event unmap = orphan_as_mapping(orphan);
        if (orphan.bytes == 0)
            take_out(orphan.key, EVENT_FREE);
        else if (!send_mapping(&unmap, false))
            atomic_store(&sampling.heap.is_broken, true);
        atomic_store(&orphans->places[i].key, 0);
    }
}

// The worker forgets all blocks as soon as it sees the flag. The event says where that ends.
static bool mend(void) {
    if (!sender_reserve(EVENT_HEAP_FORGOTTEN, sizeof(struct event)))
        return false;
    atomic_store(&sampling.heap.is_broken, false);
    sender_commit();
    sender_forget_keys();
    forget_blocks();
    return true;
}

static bool begin(enum turn_patience patience) {
    if (!turn_take(patience))
        return false;
    if (atomic_load(&sampling.heap.is_broken) && !mend()) {
        sender_end();
        return false;
    }
    if (atomic_load(&memory->orphans.has_any))
        adopt_orphans();
    return true;
}

static bool enter(const struct rule_walk *here, uint64_t key, size_t bytes, struct choice choice) {
    struct allocation_event *event =
        put_in(key) ? (void *)sender_reserve_with_caller(EVENT_ALLOCATION, sizeof *event, here)
                    : NULL;
    if (!event)
        return false;
    event->key = key;
    event->bytes = bytes;
    event->interval = choice.interval;
    event->stratum = choice.stratum;
    sender_commit();
    sender_note_bytes(MAX(bytes, choice.interval));
    return true;
}

// A thread without a slot sends no stack, and so needs no permit.
static enum call_permit ask_to_record(void) {
    if (!chooser_is_on() || !heap_is_heard(&sampling))
        return CALL_UNWANTED;
    if (this_thread.slot)
        return recording_call_begin();
    return recording.settings.has_thread_filter ? CALL_UNWANTED : CALL_GRANTED;
}

static void end_recording(enum call_permit permit) {
    if (permit == CALL_GRANTED && this_thread.slot)
        recording_call_end();
}

static void count_as_lost(uint64_t bytes) {
    atomic_fetch_add(&sampling.heap.lost_bytes, bytes);
    atomic_fetch_add(&sampling.heap.lost_count, 1);
}

void ledger_add_at(const struct rule_walk *here, uint64_t key, size_t bytes, struct choice choice) {
    enum call_permit permit = ask_to_record();
    bool is_entered = false;
    if (permit == CALL_GRANTED && begin(TURN_FOR_BLOCK)) {
        is_entered = enter(here, key, bytes, choice);
        sender_end();
    }
    end_recording(permit);
    if (permit != CALL_UNWANTED && !is_entered)
        count_as_lost(MAX(bytes, choice.interval));
}

static void leave_orphan(struct orphan orphan) {
    if (!orphans_add(&memory->orphans, orphan))
        atomic_store(&sampling.heap.is_broken, true);
}

// The next recording begins with no blocks. So does a worker that comes after a time without one.
static bool is_missed(void) {
    if (lifecycle_phase(&sampling.lifecycle) == PHASE_STRANDED)
        atomic_store(&sampling.heap.is_broken, true);
    return !heap_is_heard(&sampling) ||
           lifecycle_recording(&sampling.lifecycle) == RECORDING_STOPPED;
}

bool ledger_remove(uint64_t key, bool may_fail) {
    if (!(key & POOL_KEY))
        glances_note_free((uintptr_t)key);
    if (is_missed())
        return false;
    if (!begin(TURN_FOR_BLOCK)) {
        leave_orphan((struct orphan){.key = key});
        return false;
    }
    bool was_known = take_out(key, may_fail ? EVENT_RESIZE : EVENT_FREE);
    sender_end();
    return was_known;
}

void ledger_restore(uint64_t key) {
    if (is_missed() || !begin(TURN_FOR_BLOCK))
        return;
    if (put_in(key))
        send_key(EVENT_RESIZE_FAILED, key);
    sender_end();
}

// The first address from `at` on whose cell is marked, or one that is not below `end`.
static uint64_t next_marked(uint64_t at, uint64_t end) {
    while (at < end) {
        uint32_t cell = address_cell(at);
        uint32_t bits = atomic_load_explicit(&ledger_cells[cell / 32], memory_order_relaxed);
        if ((bits >>= cell % 32) & 1)
            break;
        uint64_t cells = bits ? (uint64_t)__builtin_ctz(bits) : 32 - cell % 32;
        uint64_t seam = (at | ((UINT64_C(1) << (CELL_SHIFT + CELL_BITS)) - 1)) + 1;
        at = MIN(((at >> CELL_SHIFT) + cells) << CELL_SHIFT, seam);
    }
    return at;
}

void ledger_remove_from_pool(uint64_t first, size_t bytes) {
    uint64_t end = first + MIN(MAX(bytes, UINT64_C(1)), UINT64_C(1) << 40);
    uint64_t at = next_marked(first, end);
    if (at >= end || is_missed())
        return;
    if (!begin(TURN_FOR_BLOCK)) {
        atomic_store(&sampling.heap.is_broken, true);
        return;
    }
    for (; at < end; at = next_marked(((at >> CELL_SHIFT) + 1) << CELL_SHIFT, end))
        for (const uint64_t *entry;
             (entry = address_table_find_in_cell(&table, address_cell(at), first, end));)
            take_out(*entry, EVENT_FREE);
    sender_end();
}

// What is left of a change while nothing new is recorded. False for nothing.
static bool reduce(struct mapping_event *change) {
    if (change->change == MAPPING_COMMIT)
        return false;
    if (change->change == MAPPING_MOVE) {
        change->start = change->old_start;
        change->bytes = change->old_bytes;
    }
    change->change = MAPPING_UNMAP;
    return true;
}

// A thread that we do not know may have no TLS, or be using another's.
static bool is_known_thread(void) {
    pid_t tid = sys_thread_id();
    FOR_EACH_SLOT(slot, &sampling.slots)
        if (atomic_load(&slot->facts.tid) == tid && atomic_load(&slot->state) == SLOT_LIVE)
            return true;
    return false;
}

// For a change that cannot be sent.
static void miss_mapping(struct mapping_event change) {
    if (mapping_adds(change.change) && chooser_is_on())
        count_as_lost(change.bytes);
    if (reduce(&change) && change.start > ORPHAN_BEING_WRITTEN && change.bytes > 0)
        leave_orphan((struct orphan){change.start, change.bytes, change.called_ns});
}

void ledger_before_unmap(void) {
    if (glances_are_taken() && heap_is_heard(&sampling) && is_known_thread() &&
        turn_take(TURN_FOR_MAPPING))
        turn_release();
}

void ledger_note_mapping(struct mapping_event change) {
    glances_forget_pages();
    if (is_missed())
        return;
    bool adds = mapping_adds(change.change), is_known = is_known_thread();
    enum call_permit permit = !is_known ? CALL_IMPOSSIBLE : adds ? ask_to_record() : CALL_UNWANTED;
    if (adds && permit == CALL_UNWANTED && !reduce(&change))
        return;
    bool is_sent = false;
    if (permit != CALL_IMPOSSIBLE && begin(TURN_FOR_MAPPING)) {
        is_sent = send_mapping(&change, permit == CALL_GRANTED);
        sender_end();
    }
    end_recording(permit);
    if (!is_sent)
        miss_mapping(change);
}

void ledger_before_jump(uintptr_t target) {
    if (!turn_is_left_by(target))
        return;
    atomic_store(&sampling.heap.is_broken, true);
    turn_release();
}

void ledger_after_fork(void) {
    if (!ledger_is_open())
        return;
    turn_after_fork();
    // The interrupted call will go on with the queue and the table as it knew them.
    if (turn_is_interrupted() || atomic_load(&sampling.heap.is_refused)) {
        atomic_store(&sampling.heap.is_refused, true);
        return;
    }
    sender_after_fork();
    forget_blocks();
    for (size_t i = 0; i < STRATUM_COUNT; i++)
        atomic_store_explicit(&memory->intervals[i], 0, memory_order_relaxed);
    for (size_t i = 0; atomic_load(&memory->orphans.next) && i < MOST_ORPHANS; i++)
        atomic_store(&memory->orphans.places[i].key, 0);
    sampling.heap =
        (struct heap_queue){.intervals = memory->intervals, .orphans = &memory->orphans};
    ring_init(&sampling.heap.ring, memory->ring, HEAP_RING_BYTES);
}
