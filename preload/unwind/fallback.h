// One step through code that has no unwind rule. In order of trust: the code shows that the
// function has just been entered or is about to return; the frame pointer; a search of the stack.
#ifndef UNWIND_FALLBACK_H
#define UNWIND_FALLBACK_H

#include "unwind/evidence.h"

// `module` holds the frame, or is NULL. A step that fails leaves `state` as it was.
enum step_status fallback_step(struct evidence *evidence, const struct unwind_module *module,
                               struct frame_state *state, enum log_trust *trust);

#endif
