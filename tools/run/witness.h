// A signal that was sent to the whole job (Ctrl-C, `kill %1`, a service manager) has reached the
// command already, and a second one might cut its clean-up short. The kernel does not say how a
// signal was addressed. So an idle process stands in the job, and is asked whether it got one too.
#ifndef RUN_WITNESS_H
#define RUN_WITNESS_H

#include "run/side_process.h"

struct witness {
    struct side_process process; // being without one costs only the distinction
};

// All signals must be blocked.
void witness_init(struct witness *witness);
void witness_deinit(struct witness *witness);

// Asking uses the witness's signal up.
bool witness_has_seen(const struct witness *witness, int number);

#endif
