// Changes one of the calling thread's stacks of labels; see channel/labels.h.
#ifndef API_LABEL_STACK_H
#define API_LABEL_STACK_H

#include <sys/param.h>

#include "channel/labels.h"

// No other thread writes these, so a signal handler is all that they must be ordered against.
#define OWN_LOAD(word) atomic_load_explicit(word, memory_order_relaxed)
#define OWN_STORE(word, value) atomic_store_explicit(word, value, memory_order_release)

static inline struct label *label_stack_top(const struct label_stack *stack) {
    uint32_t used = OWN_LOAD(&stack->used);
    return used ? (struct label *)(stack->bytes + used) - 1 : NULL;
}

static inline size_t label_stack_depth(const struct label_stack *stack) {
    const struct label *top = label_stack_top(stack);
    return (top ? top->depth : 0) + (size_t)OWN_LOAD(&stack->overflow);
}

// Drops all that lies above offset `used`. A signal handler may write over it at once.
static inline void label_stack_cut(struct label_stack *stack, uint32_t used) {
    size_t depth = label_stack_depth(stack);
    OWN_STORE(&stack->overflow, 0);
    OWN_STORE(&stack->used, used);
    OWN_STORE(&stack->dropped,
              OWN_LOAD(&stack->dropped) + (uint32_t)(depth - label_stack_depth(stack)));
}

static inline void label_stack_pop(struct label_stack *stack) {
    uint32_t overflow = OWN_LOAD(&stack->overflow);
    const struct label *top = label_stack_top(stack);
    if (overflow)
        OWN_STORE(&stack->overflow, overflow - 1);
    else if (top)
        OWN_STORE(&stack->used, label_start(stack->bytes, top));
}

static inline void label_stack_pop_to(struct label_stack *stack, size_t depth) {
    const struct label *top = label_stack_top(stack);
    size_t stored = top ? top->depth : 0;
    if (OWN_LOAD(&stack->overflow))
        OWN_STORE(&stack->overflow,
                  (uint32_t)MIN(depth - MIN(depth, stored), OWN_LOAD(&stack->overflow)));
    for (; top && top->depth > depth; top = label_stack_top(stack))
        OWN_STORE(&stack->used, label_start(stack->bytes, top));
}

// Names are short, and a sanitizer's memcpy would take a stack at a reused address for a race.
static inline __attribute__((always_inline)) void copy_text(uint8_t *to, const char *from,
                                                            size_t bytes) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) eight;
    typedef uint32_t __attribute__((aligned(1), may_alias)) four;
    if (bytes >= 8) {
        for (size_t at = 0; at < bytes - 8; at += 8)
            *(volatile eight *)(to + at) = *(const eight *)(from + at);
        *(eight *)(to + bytes - 8) = *(const eight *)(from + bytes - 8);
    } else if (bytes >= 4) {
        *(four *)to = *(const four *)from;
        *(four *)(to + bytes - 4) = *(const four *)(from + bytes - 4);
    } else if (bytes > 0) {
        to[0] = (uint8_t)from[0];
        to[bytes / 2] = (uint8_t)from[bytes / 2];
        to[bytes - 1] = (uint8_t)from[bytes - 1];
    }
}

struct new_label {
    uintptr_t frame, site, return_address;
    const char *name, *file;
    size_t name_bytes, file_bytes;
    uint32_t line;
};

static inline __attribute__((always_inline)) void
write_label(uint8_t *start, uint8_t *end, const struct new_label *from, size_t depth) {
    copy_text(start, from->name, from->name_bytes);
    copy_text(start + from->name_bytes, from->file, from->file_bytes);
    struct label *label = (struct label *)end - 1;
    label->frame = from->frame;
    label->site = from->site;
    label->return_address = from->return_address;
    label->witness = 0;
    label->line = from->line;
    label->name_bytes = (uint16_t)from->name_bytes;
    label->file_bytes = (uint16_t)from->file_bytes;
    label->depth = (uint16_t)depth;
}

// Returns the depth before. The texts must not pass MOST_LABEL_TEXT_BYTES.
static inline __attribute__((always_inline)) size_t
label_stack_push(struct label_stack *stack, const struct new_label *label) {
    size_t depth = label_stack_depth(stack);
    uint32_t start = OWN_LOAD(&stack->used), overflow = OWN_LOAD(&stack->overflow);
    uint32_t end = start + label_bytes(label->name_bytes, label->file_bytes);
    OWN_STORE(&stack->dropped, 0);
    if (__builtin_expect(overflow || end > LABEL_STACK_BYTES, 0)) {
        OWN_STORE(&stack->overflow, overflow + (overflow < UINT32_MAX));
        return depth;
    }

    // A signal handler that pushes meanwhile writes to the same room, and then this begins again.
    // Only a sample in that instant could see the handler's name in place of this one.
    for (uint32_t seen;; OWN_STORE(&stack->used, start)) {
        OWN_STORE(&stack->push_count, seen = OWN_LOAD(&stack->push_count) + 1);
        atomic_signal_fence(memory_order_seq_cst);
        write_label(stack->bytes + start, stack->bytes + end, label, depth + 1);
        atomic_signal_fence(memory_order_seq_cst);
        if (__builtin_expect(OWN_LOAD(&stack->push_count) != seen, 0))
            continue;
        OWN_STORE(&stack->used, end);
        atomic_signal_fence(memory_order_seq_cst);
        if (__builtin_expect(OWN_LOAD(&stack->push_count) == seen, 1))
            return depth;
    }
}

#endif
