#include "sampler/presence.h"

// On a page that any fork wipes, since a child in a new pid namespace may repeat its parent's id.
static pid_t *owner;

bool presence_claim(void) {
    if (!owner) {
        owner = sys_map(sizeof *owner);
        if (!owner)
            return false;
        SYS(madvise, owner, sizeof *owner, MADV_WIPEONFORK);
    }
    *owner = sampling.pid = sys_process_id();
    return true;
}

bool presence_is_active(void) { return presence_is_installed() && *owner == sys_process_id(); }

bool presence_is_sampled_thread(void) {
    return presence_is_installed() && *owner != 0 && this_thread.slot &&
           atomic_load(&this_thread.slot->facts.tid) == sys_thread_id();
}

bool presence_finds_thread(void) {
    pid_t tid = sys_thread_id();
    FOR_EACH_SLOT(slot, &sampling.slots)
        if (atomic_load(&slot->state) == SLOT_LIVE && atomic_load(&slot->facts.tid) == tid)
            return true;
    return false;
}

bool presence_is_foreign(void) { return presence_is_installed() && *owner != sys_process_id(); }

bool presence_has_own_memory(void) { return *owner == 0; }
