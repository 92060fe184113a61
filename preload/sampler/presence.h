// Whether the sampler is at work in the calling process.
//
//   ABSENT -> INSTALLED     our handler has SIGPROF, and the hooks show the host its own state
//   INSTALLED -> WITHDRAWN  the kernel has the host's state again, and we make no more system calls
//
// A child of vfork, _Fork or a raw clone finds INSTALLED but has no clocks and no worker, and may
// share its parent's memory. Such a foreign child must change nothing and wait for nothing.
// All of it is async-signal-safe.
#ifndef SAMPLER_PRESENCE_H
#define SAMPLER_PRESENCE_H

#include <stdbool.h>

enum presence { PRESENCE_ABSENT, PRESENCE_INSTALLED, PRESENCE_WITHDRAWN };

enum presence presence_get(void);

// Claims the calling process as ours: at the start, and after a fork. False when memory is short.
bool presence_install(void);
void presence_withdraw(void);

// Installed, and not in a foreign child. Costs a system call while installed.
bool presence_is_active(void);

// Installed, in a foreign child.
bool presence_is_foreign(void);

// In a foreign child: whether its memory is a copy, which it may change.
bool presence_has_own_memory(void);

#endif
