// Plans the copy of both stacks of a thread that runs Go. Safe in signal context.
//
// A goroutine's stack can move or be reused at any time after the thread goes on. So the thread
// must be the caller or stand still, and a copy that is made later may show wrong callers.
#ifndef COMMON_EVENTS_GOROUTINE_COPY_H
#define COMMON_EVENTS_GOROUTINE_COPY_H

#include "common/cursor.h"
#include "common/events/capture.h"

// Takes the place of copy_plan_add_stack in a plan that has no segment yet. False, with nothing
// added, when the thread is not one of Go's.
bool copy_plan_add_go_stacks(struct copy_plan *plan, const struct goroutine_layout *layout,
                             uintptr_t thread_pointer, uintptr_t stack_pointer,
                             size_t guessed_bytes);

// For a capture that the kernel has taken: adds the return addresses of its frame pointers, of 8
// bytes each, where the segments would begin. Returns how far those move, which is at most the
// chain's size and that of a goroutine_place.
size_t goroutine_copy_chain(struct capture *capture, struct cursor chain,
                            enum later_read later_read);

#endif
