#include "sampler/presence.h"

#include "sampler/signal/state.h"

static _Atomic enum presence presence;

// On a page that any fork wipes, since a child in a new pid namespace may repeat its parent's id.
static pid_t *owner;

enum presence presence_get(void) { return atomic_load(&presence); }

bool presence_install(void) {
    if (!owner) {
        owner = sys_map(sizeof *owner);
        if (!owner)
            return false;
        SYS(madvise, owner, sizeof *owner, MADV_WIPEONFORK);
    }
    *owner = channel.process.pid = sys_process_id();
    atomic_store(&presence, PRESENCE_INSTALLED);
    return true;
}

void presence_withdraw(void) { atomic_store(&presence, PRESENCE_WITHDRAWN); }

bool presence_is_active(void) {
    return presence_get() == PRESENCE_INSTALLED && *owner == sys_process_id();
}

bool presence_is_foreign(void) {
    return presence_get() == PRESENCE_INSTALLED && *owner != sys_process_id();
}

bool presence_has_own_memory(void) { return *owner == 0; }
