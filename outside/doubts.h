// Names the orphans that may be descendants, but are left alone since nothing proves it.
//
// The kernel keeps no trace of an orphan's former parent. Inherited perf events show its descent,
// but with ptrace alone a guess could stop a stranger. So the report tells of each new child of an
// ancestor that appears in a member's cgroup just when a process of the family has come or gone.
#ifndef OUTSIDE_DOUBTS_H
#define OUTSIDE_DOUBTS_H

#include "outside/state.h"

// After each search for orphans, and while the members that have ended still have their streams.
void doubts_review(struct session *session);

#endif
