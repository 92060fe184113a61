// Puts the frames of a language runtime among a capture's native frames and labels.
#ifndef RECORDER_STACKS_RUNTIME_MERGE_H
#define RECORDER_STACKS_RUNTIME_MERGE_H

#include "recorder/runtimes/detection.h"
#include "recorder/stacks/label_merge.h"
#include "recorder/stacks/walks.h"

enum { KNOWN_EVALUATOR_CALLS = 512 };

// Room to work in. Zeroed, it is ready for use.
struct runtime_merger {
    struct frame_room room;
    // A compiler moves a function's rare paths out of its symbol. A frame there is known by its
    // return address, which has been seen under the evaluator proper.
    uintptr_t evaluator_calls[KNOWN_EVALUATOR_CALLS];
};

// What is known of a thread besides its native frames.
struct runtime_sighting {
    const struct runtime_frames *frames; // or NULL
    uintptr_t stack_address;             // where the walk began, or 0 when there was none
    uintptr_t awaited_futex;             // or 0
};

// Replaces the walk's frames, which then last until the next call. Where the runtime runs code and
// its frames were not read, a frame says so.
void runtime_merge(struct runtime_merger *merger, struct detection *detection,
                   struct label_namer namer, struct thread_facts *thread,
                   struct runtime_sighting sighting, struct walk_result *walk);

#endif
