// When a goroutine needs a larger stack, morestack leaves it for the system stack. There newstack
// keeps a copy of m.morebuf, which says where the function that needs the room was called.
#ifndef UNWIND_GO_GROWTH_H
#define UNWIND_GO_GROWTH_H

#include "unwind/base/frame.h"

// The last of the frames is morestack's. Finds the caller of the function that needs the room.
bool go_growth_find_caller(const struct unwind_start *start, const struct unwind_frame *frames,
                           size_t count, struct unwind_frame *caller);

#endif
