// The recorder's recurring work: it looks for processes, takes samples and flushes, each when that
// is due.
#ifndef OUTSIDE_ROUNDS_H
#define OUTSIDE_ROUNDS_H

#include "outside/state.h"

// Returns when the next one is due.
uint64_t rounds_make(struct session *session);

// Until then at most. Returns whether the order's socket can be read.
bool rounds_rest(struct session *session, uint64_t due_ns);

#endif
