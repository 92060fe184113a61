#include "sampler/signal/runtime_copy.h"

#include <errno.h>

#include "channel/runtime_board.h"
#include "sampler/signal/stack_copy.h"

enum { COST_BYTES_PER_FRAME = 128 };

static pid_t own_tid(void) {
    return atomic_load_explicit(&this_thread.slot->facts.tid, memory_order_relaxed);
}

static size_t read_memory(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    return stack_copy_safely(to, from, bytes);
}

// The kernel would wait for one piece after another. A prefetch never faults.
static void prefetch(struct iovec piece) {
    enum { LINE_BYTES = 64 };
    uintptr_t start = (uintptr_t)piece.iov_base;
    for (uintptr_t at = 0; at < start % LINE_BYTES + piece.iov_len; at += LINE_BYTES)
        __builtin_prefetch((const void *)(start - start % LINE_BYTES + at), 0, 2);
}

// The kernel pins each piece on the far side of these calls, and merely copies each on the near
// side. So writing the pieces to ourselves is ten times as fast as reading them.
static bool gather(void *unused, void *to, size_t bytes, const struct iovec *pieces, size_t count) {
    (void)unused;
    struct iovec whole = {to, bytes};
    for (size_t i = 0; i < count; i++)
        prefetch(pieces[i]);
    prefetch(whole);
    long copied = sampling_may_write_self(&sampling)
                      ? SYS(process_vm_writev, sys_thread_id(), pieces, count, &whole, 1, 0)
                      : -ENOSYS;
    if (copied < 0 && copied != -EFAULT && sampling_may_read_self(&sampling))
        copied = SYS(process_vm_readv, sys_thread_id(), &whole, 1, pieces, count, 0);
    return copied == (long)bytes;
}

size_t runtime_copy_cost_bytes(void) {
    if (!runtime_copy_is_wanted())
        return 0;
    return (size_t)COST_BYTES_PER_FRAME *
           atomic_load_explicit(&this_thread.slot->facts.runtime.depth, memory_order_relaxed);
}

// A thread mostly gets the room that it had last time, which remembers what it reads.
static size_t claim_room(struct runtime_board *board) {
    enum { USUAL_ROOMS = 8 };
    for (size_t i = 0, first = (size_t)own_tid() % USUAL_ROOMS; i < RUNTIME_ROOMS; i++) {
        size_t index = (first + i) % RUNTIME_ROOMS;
        pid_t former = atomic_exchange(&board->claims[index].pid, sampling.pid);
        if (former == sampling.pid)
            continue;
        atomic_store_explicit(&board->claims[index].holder, this_thread.slot, memory_order_relaxed);
        if (former)
            snapshot_forget(&board->rooms[index].reading.snapshot);
        return index;
    }
    return RUNTIME_ROOMS;
}

static struct room_claim *begin(struct copy_plan *plan, const ucontext_t *interrupted,
                                struct tried_pages *in_place) {
    struct runtime_board *board = runtime_copy_board();
    size_t index = board ? claim_room(board) : RUNTIME_ROOMS;
    if (index == RUNTIME_ROOMS)
        return NULL;
    struct runtime_place *place = &board->rooms[index].reading.place;
    runtime_place_from_plan(place, plan);
    place->has_registers = interrupted && plan->segment_count == 1;
    if (interrupted)
        arch_registers_of(interrupted, place->registers);
    copy_plan_add_runtime_frames(
        plan, runtime_read(&board->runtime, &board->rooms[index],
                           (struct snapshot_source){{read_memory, NULL}, gather, in_place},
                           &this_thread.slot->facts.runtime, false));
    return &board->claims[index];
}

struct room_claim *runtime_copy_begin(struct copy_plan *plan, const ucontext_t *interrupted) {
    return begin(plan, interrupted, NULL);
}

struct room_claim *runtime_copy_begin_alone(struct tried_pages *in_place,
                                            const struct runtime_frames **frames) {
    struct copy_plan plan;
    copy_plan_init(&plan, (struct memory_reader){read_memory, NULL}, this_thread.stack, 0);
    struct room_claim *claim = begin(&plan, NULL, in_place);
    *frames = plan.runtime_frames;
    return claim;
}

void runtime_copy_end(struct room_claim *claim) {
    if (!claim)
        return;
    atomic_store_explicit(&claim->holder, NULL, memory_order_relaxed);
    atomic_store_explicit(&claim->pid, 0, memory_order_release); // pairs with claim_room
}

void runtime_copy_abandon(void) {
    struct runtime_board *board = atomic_load(&sampling.runtime);
    for (size_t i = 0; board && i < RUNTIME_ROOMS; i++) {
        struct room_claim *claim = &board->claims[i];
        if (atomic_load(&claim->holder) != this_thread.slot)
            continue;
        atomic_store(&claim->holder, NULL);
        atomic_store(&claim->pid, -1); // so that the next holder trusts nothing in it
    }
}
