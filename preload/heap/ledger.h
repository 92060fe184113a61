// Knows which blocks were sampled, and tells the recorder as they come and go. All of it keeps
// errno.
#ifndef HEAP_LEDGER_H
#define HEAP_LEDGER_H

#include "common/address_table.h"
#include "heap/chooser.h"
#include "sampler/rule_walk.h"

// A bit for each cell in which a sampled block begins, so that other frees need no turn.
extern _Atomic uint32_t *ledger_cells __attribute__((visibility("hidden")));

static inline bool ledger_may_hold(const void *block) {
    uint32_t cell = address_cell((uintptr_t)block);
    return __builtin_expect(
        atomic_load_explicit(&ledger_cells[cell / 32], memory_order_relaxed) >> cell % 32 & 1, 0);
}

// Maps what the ledger and the queue need. False when memory is short.
bool ledger_open(void);
static inline bool ledger_is_open(void) { return atomic_load(&sampling.heap.intervals) != NULL; }

// After the allocator has returned the block.
void ledger_add_at(const struct rule_walk *here, uint64_t key, size_t bytes, struct choice choice);

static inline __attribute__((always_inline)) void ledger_add(uint64_t key, size_t bytes,
                                                             struct choice choice) {
    struct rule_walk here = rule_walk_here();
    ledger_add_at(&here, key, bytes, choice);
}

// Before it gets the block back. A call that may fail says so, and then the second takes it back.
// False when the block was not known.
bool ledger_remove(uint64_t key, bool may_fail);
void ledger_restore(uint64_t key);

// All blocks of pools that begin within so many bytes of this key.
void ledger_remove_from_pool(uint64_t first, size_t bytes);

// Lets a glance end that may have set out for the memory; see glances.h.
void ledger_before_unmap(void);

// Sends the event, whose head and caller are filled in here.
void ledger_note_mapping(struct mapping_event change);

// A signal handler's jump to this stack pointer may leave a call of ours.
void ledger_before_jump(uintptr_t target);

// What the child has inherited stays its parent's.
void ledger_after_fork(void);

#endif
