// Knows the two waits that a stop ends early with a success: io_getevents for several results, and
// io_uring_enter after it has handed in requests.
//
// Neither tells why it has ended. The first is finished where nothing else can have ended it. The
// second never is: another thread may have taken its results, and then a new wait would not end.
#ifndef OUTSIDE_SAMPLING_CUT_WAITS_H
#define OUTSIDE_SAMPLING_CUT_WAITS_H

#include "common/proc.h"

// Whether the call is one of them.
bool cut_waits_include(const struct system_call *call);

// The call that goes on after `done` results, and adds its own. False when there is none.
bool cut_waits_next(const struct system_call *whole, size_t done, struct system_call *next);

#endif
