// Finds the calling thread's return addresses by the shared rules.
//
// Each step of a walk must wait for the one before. But the outer frames are mostly those of the
// last trace, and their return addresses can all be checked at once.
#ifndef SAMPLER_TRACE_H
#define SAMPLER_TRACE_H

#include "sampler/rule_walk.h"

// Brings the trace up to date, from the caller of this frame outwards. False when only a
// capture will do.
bool trace_take(struct stack_trace *trace, struct rule_walk start);

// The same for a caller that sees to the frames of a language runtime itself.
bool trace_take_native(struct stack_trace *trace, struct rule_walk walk);

#endif
