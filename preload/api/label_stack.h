// Changes one of the calling thread's stacks of labels; see channel/labels.h.
#ifndef API_LABEL_STACK_H
#define API_LABEL_STACK_H

#include <sys/param.h>

#include "channel/labels.h"
#include "machine.h"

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

static inline void label_stack_pop_to(struct label_stack *stack, size_t depth) {
    const struct label *top = label_stack_top(stack);
    size_t stored = top ? top->depth : 0;
    if (OWN_LOAD(&stack->overflow))
        OWN_STORE(&stack->overflow,
                  (uint32_t)MIN(depth - MIN(depth, stored), OWN_LOAD(&stack->overflow)));
    for (; top && top->depth > depth; top = label_stack_top(stack))
        OWN_STORE(&stack->used, label_start(stack->bytes, top));
}

enum { SHORT_TEXT_BYTES = 32 };

// Two moves that overlap. The type has `bytes` or fewer, and at least half as many.
#define COPY_BY_ENDS(type, to, from, bytes) \
    (*(type *)(to) = *(const type *)(from), \
     ((type *)((to) + (bytes)))[-1] = ((const type *)((from) + (bytes)))[-1])

// Not memcpy: under a sanitizer that would take a stack at a reused address for a race.
static inline __attribute__((always_inline)) void copy_text(uint8_t *to, const char *from,
                                                            size_t bytes) {
    typedef uint8_t __attribute__((vector_size(16), aligned(1), may_alias)) sixteen;
    typedef uint64_t __attribute__((aligned(1), may_alias)) eight;
    typedef uint32_t __attribute__((aligned(1), may_alias)) four;
    typedef uint16_t __attribute__((aligned(1), may_alias)) two;
    if (bytes > SHORT_TEXT_BYTES)
        arch_copy(to, from, bytes);
    else if (bytes >= 8 && bytes <= 16)
        COPY_BY_ENDS(eight, to, from, bytes);
    else if (bytes >= 4 && bytes < 8)
        COPY_BY_ENDS(four, to, from, bytes);
    else if (bytes > 16)
        COPY_BY_ENDS(sixteen, to, from, bytes);
    else if (bytes >= 2)
        COPY_BY_ENDS(two, to, from, bytes);
    else if (bytes == 1)
        *to = (uint8_t)*from;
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

// A signal handler that pushes meanwhile writes to the same room, and then this fails. Only a
// sample in that instant could see the handler's name in place of this one.
static inline __attribute__((always_inline)) bool
label_stack_try_push(struct label_stack *stack, const struct new_label *label, size_t start,
                     size_t end, size_t depth) {
    uint32_t seen = OWN_LOAD(&stack->push_count) + 1;
    OWN_STORE(&stack->push_count, seen);
    atomic_signal_fence(memory_order_seq_cst);
    write_label(stack->bytes + start, stack->bytes + end, label, depth + 1);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(OWN_LOAD(&stack->push_count) != seen, 0))
        return false;
    OWN_STORE(&stack->used, (uint32_t)end);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(OWN_LOAD(&stack->push_count) == seen, 1))
        return true;
    OWN_STORE(&stack->used, (uint32_t)start);
    return false;
}

// Returns the depth before. The texts must not pass MOST_LABEL_TEXT_BYTES.
static inline size_t label_stack_push(struct label_stack *stack, const struct new_label *label) {
    size_t depth = label_stack_depth(stack);
    uint32_t start = OWN_LOAD(&stack->used), overflow = OWN_LOAD(&stack->overflow);
    uint32_t end = start + label_bytes(label->name_bytes, label->file_bytes);
    OWN_STORE(&stack->dropped, 0);
    if (overflow || end > LABEL_STACK_BYTES)
        OWN_STORE(&stack->overflow, overflow + (overflow < UINT32_MAX));
    else
        while (!label_stack_try_push(stack, label, start, end, depth))
            continue;
    return depth;
}

#endif
