// Puts JavaScript functions in the places of the native frames that run them.
#ifndef RECORDER_STACKS_NODE_MERGE_H
#define RECORDER_STACKS_NODE_MERGE_H

#include "recorder/runtimes/node/builtins.h"
#include "recorder/stacks/label_merge.h"
#include "recorder/stacks/walks.h"

// Zeroed, it is ready for use.
struct node_merger {
    struct frame_room room;
    struct unwind_frame *rewalked;
    struct builtins builtins;
    uint16_t *index; // by anchor, 1 plus the number of the first frame that has it
};

void node_merger_deinit(struct node_merger *merger);

// The walk is the latest one, and may have labels among its frames. Its new frames last until the
// next call. What has no name stays as the unwinder found it.
void node_merge(struct node_merger *merger, struct detection *detection, struct walks *walks,
                struct label_namer namer, const struct capture *capture, struct walk_result *walk);

#endif
