// Whether the calling process is the one that the lifecycle speaks of.
//
// A child of vfork, or of a clone that is not followed, finds the library installed, but has no
// clocks and no worker, and may share its parent's memory. Such a foreign child must change nothing
// and wait for nothing. All of it is async-signal-safe.
#ifndef SAMPLER_PRESENCE_H
#define SAMPLER_PRESENCE_H

#include "sampler/signal/state.h"

static inline enum phase presence_phase(void) { return lifecycle_phase(&sampling.lifecycle); }
static inline bool presence_is_installed(void) {
    return lifecycle_is_installed(&sampling.lifecycle);
}

// Claims the calling process as ours: at the start, and after a fork. False when memory is short.
bool presence_claim(void);

// Installed, and not in a foreign child. Costs a system call while installed.
bool presence_is_active(void);

// Active, and `this_thread` is the caller's own and has a slot. A thread of a raw clone may be
// using another's TLS, and must leave that alone. It costs the same.
bool presence_is_sampled_thread(void);

// Whether the caller is in the thread table. It searches, and so needs no TLS at all.
bool presence_finds_thread(void);

// Installed, in a foreign child.
bool presence_is_foreign(void);

// In a foreign child: whether its memory is a copy, which it may change.
bool presence_has_own_memory(void);

#endif
