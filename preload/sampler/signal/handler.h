// The SIGPROF handler. It runs on an alternate stack with all signals blocked, and sets no errno.
#ifndef SAMPLER_SIGNAL_HANDLER_H
#define SAMPLER_SIGNAL_HANDLER_H

#include "sampler/signal/state.h"

void handle_sigprof(int number, siginfo_t *signal, void *context);

// Signal context too. Puts the calling thread's name into its slot.
void handler_note_thread_name(void);

// Signal context too. Whether PROFILE_THREADS admits the name that the calling thread has now.
bool handler_admits_thread(void);

#endif
