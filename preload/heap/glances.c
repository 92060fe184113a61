#include "heap/glances.h"

#include "common/address_table.h"
#include "common/hash.h"
#include "common/memcheck.h"
#include "common/runtimes/python/glance.h"
#include "heap/chooser.h"
#include "sampler/signal/stack_copy.h"

enum {
    WATCHED_STATES = 256,

    // A state lies less than this far into its block, behind what a debugging allocator puts first.
    HEAD_BYTES = 64,

    // Only a read finds that a thread has a new name. A young thread is read more often.
    GLANCES_BETWEEN_READS = 1024,
};

static _Atomic uintptr_t watched[WATCHED_STATES];
static _Atomic bool is_watching, are_pages_stale;
static struct python_glancer glancer;
static __thread uint32_t glance_count __attribute__((tls_model("initial-exec")));

void glances_open(void (*expect_free)(uintptr_t block)) {
    glancer.expect_free = expect_free;
    glancer.pages.is_readable = stack_copy_is_readable;
}

static _Atomic uintptr_t *watch_for(uintptr_t address) {
    return &watched[hash_number(0, address / HEAD_BYTES) % WATCHED_STATES];
}

static uintptr_t own_state(void) {
    return atomic_load_explicit(&this_thread.slot->facts.runtime.state, memory_order_relaxed);
}

uint64_t glances_take(const struct runtime *runtime, uint32_t epoch) {
    static uint32_t recording_number, last_epoch;
    // Another recording may not have sent all frees, and no stand-in sees what the loader unmaps.
    if (recording_number != atomic_load(&recording.number) || epoch != last_epoch)
        glances_forget_blocks();
    recording_number = atomic_load(&recording.number);
    last_epoch = epoch;
    uintptr_t state = own_state();
    if (!state || atomic_load(watch_for(state)) != state || !runtime->layout.python.allows_glances)
        return 0;
    uint32_t count = ++glance_count;
    if (count % GLANCES_BETWEEN_READS == 0 || (count & (count - 1)) == 0) {
        glances_forget_pages(); // an allocator gives pages back by calls that no stand-in sees
        // The name is then due.
        atomic_store_explicit(&this_thread.slot->facts.runtime.reads, 0, memory_order_relaxed);
        return 0;
    }
    if (atomic_load(&are_pages_stale) && atomic_exchange(&are_pages_stale, false))
        tried_pages_forget(&glancer.pages);
    return python_glance(&glancer, &this_thread.slot->facts.runtime, state);
}

struct tried_pages *glances_pages(void) {
    return &glancer.pages;
}

void glances_prepare(const struct runtime *runtime) {
    const struct python_layout *layout = &runtime->layout.python;
    uintptr_t state = own_state();
    uint8_t bytes[MOST_PYTHON_OBJECT_BYTES];
    if (!chooser_picks_all() || !layout->allows_glances || atomic_load(watch_for(state)) == state ||
        memcheck_forbids_probes() ||
        stack_copy_safely(bytes, state, layout->thread_bytes) != layout->thread_bytes ||
        !python_holds_gil(layout, &this_thread.slot->facts.runtime, state, bytes))
        return;
    for (uintptr_t head = 0; head < HEAD_BYTES; head += 1 << CELL_SHIFT)
        glancer.expect_free(state - head);
    if (!glances_are_taken()) {
        glancer.layout = layout; // whose board stays
        atomic_store(&is_watching, true);
    }
    atomic_store(watch_for(state), state);
}

bool glances_are_taken(void) { return atomic_load(&is_watching); }

static void end_watch(_Atomic uintptr_t *watch, uintptr_t block) {
    if (atomic_load(watch) - block < HEAD_BYTES)
        atomic_store(watch, 0);
}

void glances_note_free(uintptr_t block) {
    if (!glances_are_taken())
        return;
    end_watch(watch_for(block), block);
    end_watch(watch_for(block + HEAD_BYTES - 1), block);
    python_glancer_note_free(&glancer, block);
}

void glances_forget_pages(void) { atomic_store(&are_pages_stale, true); }

void glances_forget_blocks(void) {
    if (!glances_are_taken())
        return;
    python_glancer_forget_codes(&glancer);
    for (size_t i = 0; i < WATCHED_STATES; i++)
        atomic_store(&watched[i], 0);
    glances_forget_pages();
}
