#include "api/labels.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "api/label_stack.h"
#include "sampler/presence.h"
#include "sampler/threads.h"
#include "session.h"

// A frame's return address lies within this many words above its frame address. On most
// architectures it is the next word, but Thumb code has its variables in between.
enum { RETURN_ADDRESS_REACH = 64 };

static struct label_stack *own_stack(void) {
    return this_thread.labels ? &this_thread.labels->stacks[LABELS_OF_PROGRAM] : NULL;
}

// True when there were any.
static bool drop_abandoned(struct label_stack *stack, uintptr_t position) {
    uint32_t standing = own_labels_standing(stack, position).bytes;
    if (standing == OWN_LOAD(&stack->used))
        return false;
    label_stack_cut(stack, standing);
    return true;
}

// A function that was left by a jump and is called again from the same place makes its old
// witnesses true again. It gives itself away by pushing from the same site.
static void drop_earlier_visit(struct label_stack *stack, uintptr_t frame, uintptr_t site) {
    for (const struct label *label = label_stack_top(stack);
         label && label->witness && label->frame == frame;
         label = label_ending_at(stack->bytes, label_start(stack->bytes, label)))
        if (label->site == site)
            label_stack_cut(stack, label_start(stack->bytes, label));
}

__attribute__((noinline)) static struct label_stack *prepare_push(uintptr_t frame, uintptr_t site) {
    if (!this_thread.labels && !this_thread.may_not_have_labels &&
        (presence_get() != PRESENCE_ABSENT || session_prepare()))
        threads_map_labels();
    struct label_stack *stack = own_stack();
    if (stack) {
        drop_abandoned(stack, frame);
        drop_earlier_visit(stack, frame, site);
    }
    return stack;
}

static bool has_witness(const struct label_stack *stack) {
    const struct label *top = label_stack_top(stack);
    return top && top->witness;
}

static inline __attribute__((always_inline)) size_t
push(const char *name, size_t length, void *frame, void *return_address, void *site) {
    struct label_stack *stack = own_stack();
    if (__builtin_expect(!stack || has_witness(stack), 0) &&
        !(stack = prepare_push((uintptr_t)frame, (uintptr_t)site)))
        return 0;
    struct label label = {.frame = (uintptr_t)frame,
                          .site = (uintptr_t)site,
                          .return_address = (uintptr_t)return_address,
                          .name_bytes = (uint16_t)MIN(length, MOST_LABEL_TEXT_BYTES)};
    return label_stack_push(stack, label, name ? name : "", "");
}

size_t labels_push(const char *name, size_t length, void *frame, void *return_address) {
    return push(name, length, frame, return_address, __builtin_return_address(0));
}

size_t labels_push_formatted(void *frame, void *return_address, const char *format, ...) {
    char name[MOST_LABEL_TEXT_BYTES + 1];
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    return push(name, (size_t)MAX(length, 0), frame, return_address, __builtin_return_address(0));
}

// After a jump, a pop may be meant for a label that was dropped. It is, when the label that is
// left belongs to a function further out.
static bool is_pop_for_abandoned(struct label_stack *stack, uintptr_t frame) {
    if (!drop_abandoned(stack, frame))
        return false;
    const struct label *top = label_stack_top(stack);
    return top && top->witness - top->frame < RETURN_ADDRESS_REACH * sizeof(uintptr_t) &&
           top->frame != frame;
}

void labels_pop(void *frame) {
    struct label_stack *stack = own_stack();
    if (stack && !(has_witness(stack) && is_pop_for_abandoned(stack, (uintptr_t)frame)))
        label_stack_pop(stack);
}

void labels_pop_to(size_t depth) {
    struct label_stack *stack = own_stack();
    if (stack)
        label_stack_pop_to(stack, depth);
}

// Where the pusher's frame holds its return address, or 0 when it has returned.
static uintptr_t find_witness(const struct label *label, uintptr_t position) {
    uintptr_t at = label->frame;
    for (int i = 0; i < RETURN_ADDRESS_REACH && at > position && is_on_own_stack(at);
         i++, at += sizeof at)
        if (arch_plain_return_address(read_own_stack(at)) ==
            arch_plain_return_address(label->return_address))
            return at;
    return 0;
}

void labels_before_jump(void) {
    struct label_stack *stack = own_stack();
    uintptr_t position = (uintptr_t)__builtin_frame_address(0);
    if (!stack || !is_on_own_stack(position))
        return;
    drop_abandoned(stack, position);

    // A label without a witness of its own shares that of the nearest one below it.
    uint32_t end = OWN_LOAD(&stack->used);
    for (const struct label *label = label_stack_top(stack); label;
         label = label_ending_at(stack->bytes, label_start(stack->bytes, label))) {
        bool is_known = label->witness != 0;
        uintptr_t witness = is_known ? label->witness : find_witness(label, position);
        for (struct label *above; witness && end > label_start(stack->bytes, label);
             end = label_start(stack->bytes, above)) {
            above = label_ending_at(stack->bytes, end);
            above->witness_word = read_own_stack(witness);
            atomic_signal_fence(memory_order_seq_cst);
            above->witness = witness;
        }
        if (is_known)
            return;
    }
}
