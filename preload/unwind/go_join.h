// A perf event copies the top of one stack, and a thread of Go has callers on two. This goes on
// where such a walk has ended, in memory that is read a moment later while the thread runs on.
//
// Nothing that is read then is believed by itself. It must hold what the sample has shown of that
// place, each frame must have been called by the next, and together they must reach the root. So
// the callers are those of the sample, or of a later call of the same code at the same depth.
// Where the thread has moved on, the callers that were last found there serve as a guess.
#ifndef UNWIND_GO_JOIN_H
#define UNWIND_GO_JOIN_H

#include "unwind/go_memo.h"

enum { GO_JOIN_WINDOW_BYTES = 256 << 10 };

// Zeroed, with the first two fields set, it is ready for use.
struct go_join_room {
    struct memory_reader later; // `read` is NULL if the sample is too old
    size_t limit_bytes;         // on what one join reads
    size_t read_bytes;          // by the last join
    struct go_memo memo;
    uint8_t window[GO_JOIN_WINDOW_BYTES];
};

// Takes the frames of a walk that has ended for the reason `end`, and adds their callers. Returns
// the reason for which they end now.
enum log_walk_end go_join(const struct unwind_space *space, const struct unwind_start *start,
                          struct go_join_room *room, enum log_walk_end end,
                          struct unwind_frame *frames, size_t capacity, size_t *count);

#endif
