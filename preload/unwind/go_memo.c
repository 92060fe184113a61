#include "unwind/go_memo.h"

#include "unwind/base/rule.h"

enum { DEPTH_SHIFT = 44, MOST_FRAMES = GO_MEMO_ADDRESSES / 8 };

uint64_t go_memo_key(uintptr_t code, uintptr_t depth) {
    return (code ^ (uint64_t)depth << DEPTH_SHIFT) | UINT64_C(1) << 63;
}

static size_t index_of(uint64_t key) {
    return rule_key_hash(key ^ key >> DEPTH_SHIFT) % GO_MEMO_SLOTS;
}

const struct go_memo_slot *go_memo_find(const struct go_memo *memo, uint64_t key) {
    const struct go_memo_slot *slot = &memo->slots[index_of(key)];
    return slot->key == key && memo->kept_count - slot->first <= GO_MEMO_ADDRESSES ? slot : NULL;
}

void go_memo_keep(struct go_memo *memo, uint64_t key, const struct unwind_module *module,
                  const struct unwind_frame *frames, size_t count) {
    if (count > MOST_FRAMES)
        return;
    for (size_t i = 0; i < count; i++)
        if (frames[i].module != module)
            return;
    struct go_memo_slot *slot = &memo->slots[index_of(key)];
    if (!go_memo_find(memo, key) || slot->count != count) {
        *slot = (struct go_memo_slot){key, memo->kept_count, count};
        memo->kept_count += count;
    }
    for (size_t i = 0; i < count; i++)
        memo->kept[(slot->first + i) % GO_MEMO_ADDRESSES] =
            frames[i].address + !frames[i].is_return_address;
}
