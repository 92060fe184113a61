// The calls by which a child finds out what a seccomp filter kills for: all those of
// channel/own_calls.h. Most get invalid arguments, since a filter comes before the kernel's checks.
// Those that filters tend to judge by their arguments get real ones, and so change the caller.
#ifndef PROCESS_TRIAL_CALLS_H
#define PROCESS_TRIAL_CALLS_H

#include <stdbool.h>

// Lies in memory that the child shares with its parent, and says how far the child has come.
struct trial_progress {
    volatile unsigned group;   // one of enum avoidable_calls; 0 for a call that cannot be avoided
    const char *volatile call; // its name, or NULL
    volatile bool may_write, may_wait, may_say; // write, wait4 and say_line have been survived
};

// Makes all calls but those of the `skipped` groups, and ends the process with the status 0. It
// leaves no core file, and SIGKILL ends it if it is held up for a second.
_Noreturn void trial_calls_make(unsigned skipped, struct trial_progress *progress);

#endif
