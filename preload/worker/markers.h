// Takes markers, causes and stalls from a thread's ring to the log.
#ifndef WORKER_MARKERS_H
#define WORKER_MARKERS_H

#include "channel/slots.h"

// True when there were any. Without `should_log` they are thrown away.
bool markers_drain(struct slot *slot, bool should_log);

// Logs the count of those that threads without a slot could not send.
void markers_log_strays(void);

#endif
