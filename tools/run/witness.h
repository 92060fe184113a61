// A signal that was sent to the whole job (Ctrl-C, `kill %1`, a service manager) has reached the
// command already, and a second one might cut its clean-up short. The kernel does not say how a
// signal was addressed. So an idle process stands in the job, and is asked whether it got one too.
#ifndef RUN_WITNESS_H
#define RUN_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // -1 when there is none, which costs only the distinction
    int socket;
};

// All signals must be blocked.
void witness_init(struct witness *witness);
void witness_deinit(struct witness *witness);

// Asking uses the witness's signal up.
bool witness_has_seen(const struct witness *witness, int number);

#endif
