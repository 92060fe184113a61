// Every sampled thread has an alternate signal stack, so that a tick needs no room on its own.
//
// The host's goes to the kernel unchanged. Ours fills the gap when the host has none, or one that
// cannot hold a tick, and the host is shown what it set.
#ifndef SAMPLER_ALTERNATE_STACK_H
#define SAMPLER_ALTERNATE_STACK_H

#include <signal.h>
#include <stdbool.h>

// Chooses the size of ours, once for the process.
void alternate_stack_configure(bool is_address_space_scarce);

// For the calling thread. False when memory is short.
bool alternate_stack_install(void);
void alternate_stack_remove(void);

// sigaltstack as the host should see it. Async-signal-safe.
int alternate_stack_change(const stack_t *stack, stack_t *previous);

#endif
