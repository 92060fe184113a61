#include "sampler/shared_stacks.h"

#include "sampler/presence.h"

enum { MOST_WAITS = 1000, WAIT_NS = 1000 * 1000 };

// The thread says that it is busy and then reads this state; this does the reverse.
static void share(struct slot *slot) {
    if (atomic_load(&slot->stack_sharing) == STACK_SHARED ||
        atomic_load(&slot->facts.tid) == sys_thread_id() || !presence_is_active())
        return;
    atomic_store(&slot->stack_sharing, STACK_BEING_SHARED);
    for (int i = 0; i < MOST_WAITS && slot_is_busy(slot); i++)
        sys_sleep(WAIT_NS);
    atomic_store(&slot->stack_sharing, STACK_SHARED);
}

// A handler may not read a page that has a key.
static bool takes_pages_away(long number, int how) {
    return number == SYS_munmap || number == SYS_pkey_mprotect ||
           (number == SYS_mprotect && !(how & PROT_READ)) ||
           (number == SYS_madvise && how == ADVISE_GUARD_INSTALL);
}

void shared_stacks_before_call(long number, uintptr_t start, uintptr_t bytes, int how) {
    if (!takes_pages_away(number, how) || !presence_is_installed())
        return;
    uintptr_t last = (start + bytes - 1) | (sampling.page_bytes - 1);
    FOR_EACH_SLOT(slot, &sampling.slots)
        if (atomic_load(&slot->state) == SLOT_LIVE &&
            start < __atomic_load_n(&slot->facts.stack.top, __ATOMIC_RELAXED) &&
            last >= __atomic_load_n(&slot->facts.stack.lowest, __ATOMIC_RELAXED))
            share(slot);
}
