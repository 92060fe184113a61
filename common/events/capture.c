#include "common/events/capture.h"

#include "machine.h"

// No page is smaller.
enum { LEAST_PAGE_BYTES = 4096 };

void copy_plan_init(struct copy_plan *plan, struct memory_reader memory, struct stack_range stack,
                    size_t limit_bytes) {
    plan->memory = memory;
    plan->stack = stack;
    plan->limit_bytes = limit_bytes;
    plan->segment_count = 0;
    plan->runtime_frames = NULL;
    plan->has_goroutine = false;
    plan->mirror = NULL;
    plan->same_blocks = 0;
    plan->total_bytes = 0;
}

static void add_segment(struct copy_plan *plan, uintptr_t address, size_t bytes,
                        enum segment_end end) {
    size_t allowed = plan->limit_bytes - plan->total_bytes;
    struct capture_segment *segment = &plan->segments[plan->segment_count++];
    segment->address = address;
    segment->bytes = (uint32_t)(bytes < allowed ? bytes : allowed);
    segment->end = bytes <= allowed ? end : SEGMENT_AT_LIMIT;
    plan->total_bytes += segment->bytes;
}

void copy_plan_add_range(struct copy_plan *plan, uintptr_t stack_pointer, uintptr_t top) {
    uintptr_t start = stack_pointer - ARCH_RED_ZONE_BYTES;
    add_segment(plan, start, top - start, SEGMENT_WHOLE);
}

void copy_plan_add_stack(struct copy_plan *plan, uintptr_t stack_pointer, size_t guessed_bytes) {
    uintptr_t start = stack_pointer - ARCH_RED_ZONE_BYTES;
    if (stack_range_holds(plan->stack, start))
        copy_plan_add_range(plan, stack_pointer, plan->stack.top);
    else
        add_segment(plan, start, guessed_bytes, SEGMENT_AT_GUESS);
}

void copy_plan_add_labels(struct copy_plan *plan, const struct thread_labels *labels,
                          uintptr_t stack_pointer) {
    uintptr_t position = stack_range_holds(plan->stack, stack_pointer) ? stack_pointer : 0;
    plan->label_source = labels;
    for (size_t i = 0; i < LABEL_OWNER_COUNT; i++)
        plan->labels[i] = labels ? labels_standing(&labels->stacks[i], position, plan->memory)
                                 : (struct label_extent){0, false};
    plan->total_bytes += capture_label_bytes(plan->labels);
}

void copy_plan_add_runtime_frames(struct copy_plan *plan, const struct runtime_frames *frames) {
    plan->runtime_frames = frames;
    plan->total_bytes += frames ? runtime_frames_bytes(frames) : 0;
}

void copy_plan_use_mirror(struct copy_plan *plan, struct mirror *mirror) {
    struct mirror_match match =
        mirror_compare(mirror, (const uint8_t *)plan->segments->address, plan->segments->bytes);
    plan->mirror = mirror;
    plan->same_blocks = match.blocks;
    plan->total_bytes -= match.bytes;
}

static void copy_segment(struct memory_reader memory, struct capture_segment *segment,
                         uint8_t *to) {
    uintptr_t start = segment->address, end = start + segment->bytes;
    size_t copied = memory_read(memory, to, start, segment->bytes);
    uintptr_t above_red_zone = (start + ARCH_RED_ZONE_BYTES) & ~(uintptr_t)(LEAST_PAGE_BYTES - 1);
    if (copied == 0 && above_red_zone > start && above_red_zone < end) {
        start = above_red_zone; // the red zone hangs over the end of the stack
        copied = memory_read(memory, to, start, end - start);
    }
    if (start + copied < end)
        segment->end = SEGMENT_WHOLE;
    segment->address = start;
    segment->bytes = (uint32_t)copied;
}

// Go's garbage collector may move a stack while its thread runs on the system stack.
static bool has_goroutine_moved(const struct copy_plan *plan) {
    struct go_g now;
    return plan->movable_goroutine &&
           (memory_read(plan->memory, &now, plan->movable_goroutine, sizeof now) != sizeof now ||
            now.stack.top != plan->goroutine.top ||
            now.stack_pointer != plan->goroutine.stack_pointer);
}

void copy_plan_take(const struct copy_plan *plan, struct capture *capture) {
    uint8_t *to = capture->bytes;
    for (size_t i = 0; i < LABEL_OWNER_COUNT; i++) {
        capture->labels[i] = plan->labels[i];
        if (plan->labels[i].bytes > 0)
            arch_copy(to, plan->label_source->stacks[i].bytes, plan->labels[i].bytes);
        to += plan->labels[i].bytes;
    }
    capture->runtime_bytes =
        plan->runtime_frames ? (uint32_t)runtime_frames_bytes(plan->runtime_frames) : 0;
    if (plan->runtime_frames)
        arch_copy(to, plan->runtime_frames, capture->runtime_bytes);
    to += capture->runtime_bytes;
    capture->has_goroutine = plan->has_goroutine;
    if (plan->has_goroutine) {
        arch_copy(to, &plan->goroutine, sizeof plan->goroutine);
        to += sizeof plan->goroutine;
    }
    capture->awaited_futex = 0;
    capture->segment_count = plan->segment_count;
    capture->is_mirrored = plan->mirror != NULL;
    capture->has_guessed_registers = false;
    capture->same_blocks = plan->same_blocks;
    for (size_t i = 0; i < plan->segment_count; i++) {
        capture->segments[i] = plan->segments[i];
        if (plan->mirror)
            mirror_pack(plan->mirror, plan->same_blocks, (const uint8_t *)plan->segments[i].address,
                        plan->segments[i].bytes, to);
        else
            copy_segment(plan->memory, &capture->segments[i], to);
        to += capture->segments[i].bytes;
    }
    if (plan->has_goroutine && has_goroutine_moved(plan))
        capture->segment_count--;
}
