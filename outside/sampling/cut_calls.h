// Knows the calls that a stop ends early with a part of their bytes, as a signal would, and how
// each goes on. They are those that wait for room or for all their bytes, the copies within the
// kernel, and large reads of zeros or random bytes. Those of cut_waits.h pass through here too.
#ifndef OUTSIDE_SAMPLING_CUT_CALLS_H
#define OUTSIDE_SAMPLING_CUT_CALLS_H

#include "outside/sampling/stopped_thread.h"

enum cut_kind {
    CUT_NONE,
    CUT_REPEATABLE, // the whole call can be made again
    CUT_UNFINISHED, // the rest is to be moved by further calls
    CUT_ON_SOCKET,  // the same, for a socket in the first argument; no filter limits those calls
};

// The thread must be stopped. A call that is short for a reason of its own may pass for cut only
// where going on with it changes nothing.
enum cut_kind cut_calls_judge(pid_t tid, const struct stopped_thread *stopped);

// The call that goes on after `done` bytes. False when nothing is left.
bool cut_calls_next(pid_t tid, const struct system_call *whole, size_t done,
                    struct system_call *next);

// Whether such a call has moved only a part of what it was asked to.
bool cut_calls_was_short(const struct stopped_thread *stopped);

// Changes such a call on a socket, since the whole would have raised none after its first bytes.
void cut_calls_avoid_sigpipe(struct system_call *next);

// Whether a thread that is blocked in this call may have done a part of its work.
bool cut_calls_may_be_partial(const struct system_call *call);

// Whether the descriptor is /dev/zero or one of its kin. `folder` is a thread's or a process's.
bool cut_calls_is_endless_device(const char *folder, int descriptor);

#endif
