// Runs the unwinder on a capture. Every capture with a stack must pass through here, in order.
#ifndef RECORDER_STACKS_WALKS_H
#define RECORDER_STACKS_WALKS_H

#include "recorder/jit/jit.h"
#include "recorder/modules/modules.h"
#include "recorder/runtimes/java/java.h"
#include "unwind/fallback/code_memo.h"
#include "unwind/kernel_entry.h"

enum { MOST_FRESH_FRAMES = 256 };

struct walks {
    struct stream *stream;
    struct modules *modules;
    struct jit *jit;
    struct java java;

    struct unwind_frame *frames;
    size_t frame_capacity;
    uint32_t generation;         // of the capture that is being walked
    bool has_met_generated_code; // whose tables may go at any time

    // The walk that is in `frames`, if it is whole and the next may take over its outer part.
    struct {
        const struct thread_facts *thread; // else NULL
        uint32_t generation;
        size_t count;
    } last;

    // What the latest walk was given.
    struct unwind_space space;
    struct unwind_start start;

    struct go_join_room *join_room; // made at first need
    struct kernel_entry_memo kernel_memo;
    struct unwind_frame fresh[MOST_FRESH_FRAMES];
    struct code_memo memo;
};

// Memory for a changed copy of a walk. Zeroed, it is empty; `frames` is to be freed.
struct frame_room {
    struct unwind_frame *frames;
    size_t capacity;
};

// False when memory is short. The frames keep their contents, but may move.
bool frame_room_fit(struct frame_room *room, size_t count);

struct walk_result {
    const struct unwind_frame *frames; // leaf first; valid until the next walk
    size_t count;
    enum log_walk_end end;
};

// The address space as it was in this generation, until the next walk.
struct unwind_space walks_space(struct walks *walks, uint32_t generation);

struct walk_result walks_unwind(struct walks *walks, struct thread_facts *thread,
                                const struct capture *capture);

// Why the thread of the latest walk was in the kernel. Its capture has all registers.
struct kernel_entry walks_kernel_entry(struct walks *walks, bool may_be_fault);

// For a capture that is not wanted.
void walks_discard(const struct thread_facts *thread, const struct capture *capture);

#endif
