// Puts a capture's labels among its native frames, by their addresses on the stack.
#ifndef RECORDER_STACKS_LABEL_MERGE_H
#define RECORDER_STACKS_LABEL_MERGE_H

#include "recorder/stacks/stack_table.h"
#include "recorder/stacks/walks.h"

// The labels of one owner that have yet to be placed, the outermost last.
struct pending_labels {
    size_t count;
    bool has_overflowed;
    const struct label *labels[LABEL_STACK_BYTES / sizeof(struct label)];
};

// Room to work in. Zeroed, it is ready for use.
struct label_merger {
    struct frame_room room;
    struct pending_labels program, runtime;
};

// Gives a label a frame that stands for it. `site` may be NULL.
struct label_namer {
    void *context;
    struct unwind_frame (*frame_of)(void *context, const struct label_name *name,
                                    const struct unwind_frame *site);
};

// Replaces the frames, which are leaf first and may be none, with both kinds together. Those last
// until the next call.
void label_merge(struct label_merger *merger, struct label_namer namer,
                 struct stack_range thread_stack, const struct capture *capture,
                 const struct unwind_frame **frames, size_t *count);

#endif
