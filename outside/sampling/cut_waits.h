// Knows the two waits that a stop ends early with a success, and how each goes on: io_getevents for
// several results, and io_uring_enter after it has handed in requests. Neither tells why it has
// ended, so they count as cut only where nothing else can have ended them.
#ifndef OUTSIDE_SAMPLING_CUT_WAITS_H
#define OUTSIDE_SAMPLING_CUT_WAITS_H

#include "common/proc.h"

// Whether the call is one of them.
bool cut_waits_include(const struct system_call *call);

// For one that has returned `done`. `folder` is its thread's.
bool cut_waits_was_cut(const char *folder, const struct system_call *call, size_t done);

// The call that goes on, whose result adds to `done`. False when nothing is left.
bool cut_waits_next(const struct system_call *whole, size_t done, struct system_call *next);

#endif
