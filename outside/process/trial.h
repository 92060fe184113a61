// Tries out a system call that a seccomp filter of our own may kill for.
#ifndef OUTSIDE_PROCESS_TRIAL_H
#define OUTSIDE_PROCESS_TRIAL_H

// Under a filter, returns what `call` returns in a child, which is 0 or an errno value, and EPERM
// if that is killed. Otherwise returns 0.
int trial_of(int (*call)(void));

// The same, but the first answer is kept.
enum { UNTRIED = -1 };
int trial_once(_Atomic int *answer, int (*call)(void));

#endif
