// Moves the recording between its states; channel/channel.h has the diagram.
#ifndef WORKER_CONTROL_H
#define WORKER_CONTROL_H

#include "channel/channel.h"

// Serves a request to start, stop, pause or resume. Returns 0 or a negative errno value.
int control_serve(const struct request *request);

// Does what has fallen due: a toggle, the end of a delay or a duration, a stop after a failed
// write.
void control_follow_schedule(void);

// When that must next be called, on the monotonic clock; or UINT64_MAX.
uint64_t control_due_ns(void);

bool control_is_running(void);

#endif
