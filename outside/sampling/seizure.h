// Puts a thread under ptrace, without a deadlock with an exec.
//
// That request waits until an exec in the thread's process has finished. The exec kills the other
// threads, and waits until their tracer has taken note of their end. So that has to be done from
// within the request, by a handler for SIGCHLD.
#ifndef OUTSIDE_SAMPLING_SEIZURE_H
#define OUTSIDE_SAMPLING_SEIZURE_H

#include <stdbool.h>
#include <sys/wait.h>

// For waitid: the ends of the threads that the caller traces.
#define OUR_ENDS (WEXITED | WNOHANG | __WALL | __WNOTHREAD)

// `others` are the threads of that process which the caller traces. SIGCHLD must be blocked in all
// our threads, and none is lost. The thread gets PTRACE_O_TRACESYSGOOD and
// PTRACE_O_TRACEEXEC.
bool seizure_make(pid_t tid, const pid_t *others, size_t count);

#endif
