// Sets the sampler up in a process, and takes it out again.
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "channel/sys.h"

// Takes SIGPROF over, so that threads can be entered. Uses no allocator, and starts no clock.
bool sampler_install(void);

// In a forked child that is to be recorded. Async-signal-safe, as is the rest.
// `real_mask` is the one that the thread forked with.
void sampler_after_fork(signal_set real_mask);

// Around a call in which libc changes SIGPROF's action by itself. The second keeps the new action
// as the host's.
void sampler_lend_sigprof(void);
void sampler_reclaim_sigprof(void);

// Returns once no other thread is still acting on what it was allowed to do before.
void sampler_await_other_handlers(void);

// Stops every clock for good and gives the host its signals back. The worker must be gone.
void sampler_withdraw(void);

// The same in a child that has a copy of our memory but no clocks.
void sampler_withdraw_from_child(void);

// What a new program inherits must be the host's state, and never a tick.
struct inheritance {
    bool has_blocked, has_ignored, has_silenced, has_ignored_toggle;
};

// Before a child starts a program; and before this thread does.
struct inheritance sampler_before_spawn(void);
struct inheritance sampler_before_exec(void);

// After either, if the call returns.
void sampler_take_back(struct inheritance inheritance);

#endif
