#include "sampler/signal/stack_copy.h"

#include <errno.h>
#include <sys/uio.h>

// A signal frame's ucontext lies at most this far below the top of the stack that it was pushed
// on. Above it is the floating-point state, which reaches 11 KiB with AMX.
enum { SIGNAL_FRAME_REACH_BYTES = 32 * 1024 };

static uintptr_t page_of(uintptr_t address) { return address & ~(channel.page_bytes - 1); }

// The kernel reads the new mask before it looks at `how`, so a bad `how` changes nothing.
static bool is_readable(uintptr_t page) {
    return page != 0 && SYS(rt_sigprocmask, -1, page, NULL, sizeof(signal_set)) != -EFAULT;
}

size_t stack_copy_safely(void *to, uintptr_t from, size_t bytes) {
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    long copied = SYS(process_vm_readv, sys_thread_id(), &local, 1, &remote, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied < 0 ? 0 : (size_t)copied;

    // Sandboxes and emulators may lack that call.
    uintptr_t end = from;
    while (end - from < bytes && is_readable(page_of(end)))
        end = page_of(end) + channel.page_bytes;
    size_t readable = end - from < bytes ? end - from : bytes;
    arch_copy(to, (const void *)from, readable);
    return readable;
}

static void add_segment(struct copy_plan *plan, uintptr_t address, size_t bytes,
                        enum segment_end end) {
    size_t allowed = (size_t)channel.settings.stack_limit_bytes - plan->total_bytes;
    struct capture_segment *segment = &plan->segments[plan->segment_count++];
    segment->address = address;
    segment->bytes = (uint32_t)(bytes < allowed ? bytes : allowed);
    segment->end = bytes <= allowed ? end : SEGMENT_AT_LIMIT;
    plan->total_bytes += segment->bytes;
}

static void add_stack_at(struct copy_plan *plan, uintptr_t stack_pointer) {
    uintptr_t start = stack_pointer - ARCH_RED_ZONE_BYTES;
    if (is_on_own_stack(start))
        add_segment(plan, start, this_thread.stack.top - start, SEGMENT_WHOLE);
    else
        add_segment(plan, start, atomic_load(&this_thread.slot->guessed_stack_bytes),
                    SEGMENT_AT_GUESS);
}

// The context that the outermost handler on an alternate stack interrupted. The kernel put it near
// the top, and it holds the description of that very stack.
static const ucontext_t *outermost_context(const stack_t *alternate, uintptr_t stack_pointer) {
    uintptr_t top = ((uintptr_t)alternate->ss_sp + alternate->ss_size) & ~(sizeof(long) - 1);
    uintptr_t at = top - offsetof(ucontext_t, uc_sigmask);
    for (; at >= stack_pointer && top - at < SIGNAL_FRAME_REACH_BYTES; at -= sizeof(long)) {
        const ucontext_t *context = (const ucontext_t *)at;
        if (context->uc_stack.ss_sp == alternate->ss_sp &&
            context->uc_stack.ss_size == alternate->ss_size)
            return context;
    }
    return NULL;
}

static void add_stacks(struct copy_plan *plan, uintptr_t stack_pointer, const stack_t *alternate) {
    uintptr_t offset = stack_pointer - (uintptr_t)alternate->ss_sp;
    if (offset < alternate->ss_size) {
        add_segment(plan, stack_pointer - ARCH_RED_ZONE_BYTES,
                    alternate->ss_size - offset + ARCH_RED_ZONE_BYTES, SEGMENT_WHOLE);
        const ucontext_t *context = outermost_context(alternate, stack_pointer);
        if (!context)
            return;
        stack_pointer = arch_stack_pointer_of(context);
    }
    add_stack_at(plan, stack_pointer);
}

void stack_copy_plan(uintptr_t stack_pointer, const stack_t *alternate, struct copy_plan *plan) {
    plan->mirror = NULL;
    plan->same_blocks = 0;
    plan->segment_count = 0;
    plan->total_bytes = 0;
    if (channel.settings.stacks & STACKS_NATIVE)
        add_stacks(plan, stack_pointer, alternate);
    bool has_labels = this_thread.labels && (channel.settings.stacks & STACKS_LABELS);
    for (size_t i = 0; i < LABEL_OWNER_COUNT; i++)
        plan->labels[i] = has_labels
                              ? own_labels_standing(&this_thread.labels->stacks[i], stack_pointer)
                              : (struct label_extent){0, false};
    plan->total_bytes += capture_label_bytes(plan->labels);
}

static bool is_known_readable(const struct capture_segment *segment) {
    const struct stack_bounds *stack = &this_thread.stack;
    return segment->address >= stack->readable && segment->address < stack->top &&
           segment->bytes <= stack->top - segment->address;
}

void stack_copy_use_mirror(struct copy_plan *plan) {
    const struct capture_segment *segment = plan->segments;
    if (plan->segment_count != 1 || segment->bytes > MIRROR_BYTES || !is_known_readable(segment))
        return;
    plan->mirror = atomic_load(&this_thread.slot->mirror);
    if (!plan->mirror)
        return;
    struct mirror_match match =
        mirror_compare(plan->mirror, (const uint8_t *)segment->address, segment->bytes);
    plan->same_blocks = match.blocks;
    plan->total_bytes -= match.bytes;
}

static void copy_segment(struct capture_segment *segment, uint8_t *to) {
    struct stack_bounds *stack = &this_thread.stack;
    uintptr_t start = segment->address, end = start + segment->bytes;
    if (is_known_readable(segment)) {
        arch_copy(to, (const void *)start, segment->bytes);
        return;
    }
    size_t copied = stack_copy_safely(to, start, segment->bytes);
    uintptr_t above_red_zone = page_of(start + ARCH_RED_ZONE_BYTES);
    if (copied == 0 && above_red_zone > start && above_red_zone < end) {
        start = above_red_zone; // the red zone hangs over the end of the stack
        copied = stack_copy_safely(to, start, end - start);
    }
    if (start + copied < end)
        segment->end = SEGMENT_WHOLE;
    else if (is_on_own_stack(start) && start < stack->readable && end >= stack->readable)
        stack->readable = page_of(start) > stack->lowest ? page_of(start) : stack->lowest;
    segment->address = start;
    segment->bytes = (uint32_t)copied;
}

void stack_copy_take(const struct copy_plan *plan, struct capture *capture) {
    if (!atomic_load(&channel.has_unscanned_captures))
        atomic_store(&channel.has_unscanned_captures, true);
    capture->module_generation = atomic_load(&channel.module_generation);
    uint8_t *to = capture->bytes;
    for (size_t i = 0; i < LABEL_OWNER_COUNT; i++) {
        capture->labels[i] = plan->labels[i];
        if (plan->labels[i].bytes > 0)
            arch_copy(to, this_thread.labels->stacks[i].bytes, plan->labels[i].bytes);
        to += plan->labels[i].bytes;
    }
    capture->segment_count = plan->segment_count;
    capture->is_mirrored = plan->mirror != NULL;
    capture->same_blocks = plan->same_blocks;
    for (size_t i = 0; i < plan->segment_count; i++) {
        capture->segments[i] = plan->segments[i];
        if (plan->mirror)
            mirror_pack(plan->mirror, plan->same_blocks, (const uint8_t *)plan->segments[i].address,
                        plan->segments[i].bytes, to);
        else
            copy_segment(&capture->segments[i], to);
        to += capture->segments[i].bytes;
    }
}
