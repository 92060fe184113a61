// The handler of PROFILE_TOGGLE's signal. It leaves the work to the worker, and then calls the
// handler that the host has set for that signal, if any.
#ifndef SAMPLER_SIGNAL_TOGGLE_H
#define SAMPLER_SIGNAL_TOGGLE_H

#include "sampler/signal/host_sigprof.h"

struct toggle {
    _Atomic int number; // 0 for none

    // The host's action.
    _Atomic(signal_handler *) handler;
    _Atomic int flags;
};

extern struct toggle toggle __attribute__((visibility("hidden")));

// For a signal that the host has taken by waiting for it. It may be any.
void toggle_note_signal(int number);

void handle_toggle(int number, siginfo_t *signal, void *context);

#endif
