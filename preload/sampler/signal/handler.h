// The SIGPROF handler. It runs on an alternate stack with all signals blocked, and sets no errno.
#ifndef SAMPLER_SIGNAL_HANDLER_H
#define SAMPLER_SIGNAL_HANDLER_H

#include "sampler/signal/state.h"

void handle_sigprof(int number, siginfo_t *signal, void *context);

// Signal context too. The calling thread's next timer tick will count from now.
void handler_restart_history(void);

// Signal context too. Puts the calling thread's name into its slot.
void handler_note_thread_name(void);

#endif
