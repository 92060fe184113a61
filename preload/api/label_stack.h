// Changes one of the calling thread's stacks of labels; see channel/labels.h.
#ifndef API_LABEL_STACK_H
#define API_LABEL_STACK_H

#include <string.h>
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

// Takes off all that lies above offset `used`.
static inline void label_stack_cut(struct label_stack *stack, uint32_t used) {
    OWN_STORE(&stack->overflow, 0);
    OWN_STORE(&stack->used, used);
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

// Returns the depth before. `label` lacks only its depth.
static inline size_t label_stack_push(struct label_stack *stack, struct label label,
                                      const char *name, const char *file) {
    size_t depth = label_stack_depth(stack);
    uint32_t start = OWN_LOAD(&stack->used), overflow = OWN_LOAD(&stack->overflow);
    uint32_t end = start + label_bytes(label.name_bytes, label.file_bytes);
    if (overflow || end > LABEL_STACK_BYTES) {
        OWN_STORE(&stack->overflow, overflow + (overflow < UINT32_MAX));
        return depth;
    }
    label.depth = (uint16_t)(depth + 1);

    // A signal handler that pushes meanwhile writes to the same room, and then this begins again.
    // Only a sample in that instant could see the handler's name in place of this one.
    for (uint32_t seen;; OWN_STORE(&stack->used, start)) {
        OWN_STORE(&stack->push_count, seen = OWN_LOAD(&stack->push_count) + 1);
        atomic_signal_fence(memory_order_seq_cst);
        memcpy(stack->bytes + start, name, label.name_bytes);
        if (label.file_bytes)
            memcpy(stack->bytes + start + label.name_bytes, file, label.file_bytes);
        ((struct label *)(stack->bytes + end))[-1] = label;
        atomic_signal_fence(memory_order_seq_cst);
        if (OWN_LOAD(&stack->push_count) != seen)
            continue;
        OWN_STORE(&stack->used, end);
        atomic_signal_fence(memory_order_seq_cst);
        if (OWN_LOAD(&stack->push_count) == seen)
            return depth;
    }
}

#endif
