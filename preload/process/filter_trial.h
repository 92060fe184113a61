// Tries out the seccomp filters that a program has inherited, such as a container's or a service's.
//
// The kernel shows no program its filters, so a child makes all of our system calls, and may die of
// one. If we can avoid that call, another child makes the rest. All this comes before we make any
// of them ourselves. The children leave no core file and raise no SIGCHLD.
#ifndef PROCESS_FILTER_TRIAL_H
#define PROCESS_FILTER_TRIAL_H

#include <stdbool.h>

// Tells the run which calls to avoid. False when a filter kills for one that we cannot do without;
// the user has then been told, and neither this process nor its descendants may do anything more.
bool filter_trial_spares_us(void);

#endif
