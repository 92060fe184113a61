// The step by a frame's shape, which the fallbacks share with the checking of doubtful rules.
#ifndef ARCH_ARM_UNWIND_FALLBACK_H
#define ARCH_ARM_UNWIND_FALLBACK_H

#include "unwind/evidence.h"

// Finds the caller from the shape of the code, and says how far that can be trusted.
bool fallback_find_by_code(struct evidence *evidence, const struct frame_state *state,
                           const struct arch_frame *frame, struct frame_state *caller,
                           enum log_trust *trust);

#endif
