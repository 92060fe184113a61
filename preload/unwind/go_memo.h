// The callers that were last found on a goroutine's stack, by the place at which the walk went
// there. They serve as a guess when that stack can no longer be read.
#ifndef UNWIND_GO_MEMO_H
#define UNWIND_GO_MEMO_H

#include "unwind/base/frame.h"

enum { GO_MEMO_SLOTS = 256, GO_MEMO_ADDRESSES = 32 << 10 };

struct go_memo_slot {
    uint64_t key;
    uint64_t first; // among all return addresses that have ever been kept
    size_t count;
};

// Zeroed, it is ready for use.
struct go_memo {
    struct go_memo_slot slots[GO_MEMO_SLOTS];
    uint64_t kept_count;
    uintptr_t kept[GO_MEMO_ADDRESSES]; // the latest of them
};

// For code that has left a goroutine's stack at this depth. It is never 0.
uint64_t go_memo_key(uintptr_t code, uintptr_t depth);

// Keeps the frames if all are in that module, which is Go's and so is never unloaded.
void go_memo_keep(struct go_memo *memo, uint64_t key, const struct unwind_module *module,
                  const struct unwind_frame *frames, size_t count);

// NULL when nothing is kept.
const struct go_memo_slot *go_memo_find(const struct go_memo *memo, uint64_t key);

static inline uintptr_t go_memo_address(const struct go_memo *memo, const struct go_memo_slot *slot,
                                        size_t index) {
    return memo->kept[(slot->first + index) % GO_MEMO_ADDRESSES];
}

#endif
