#include "common/events/goroutine_copy.h"

#include "machine.h"

// m.vdsoSP is the end of a frame that is smaller than this.
enum { VDSO_FRAME_BYTES = 64 };

// A signal handler may have interrupted the goroutine anywhere, so all of its stack is copied.
// Or it has interrupted the runtime, which keeps to the top of the system stack.
enum { MOST_WHOLE_STACK_BYTES = 256 << 10, SYSTEM_STACK_BYTES = 16 << 10 };

static uintptr_t word_at(const struct copy_plan *plan, uintptr_t address) {
    uintptr_t word;
    return memory_read(plan->memory, &word, address, sizeof word) == sizeof word ? word : 0;
}

static bool read_g(const struct copy_plan *plan, uintptr_t address, struct go_g *g) {
    return address && memory_read(plan->memory, g, address, sizeof *g) == sizeof *g;
}

static void add_top_of(struct copy_plan *plan, struct stack_range stack) {
    bool is_large = stack.top - stack.lowest > SYSTEM_STACK_BYTES;
    uintptr_t start = is_large ? stack.top - SYSTEM_STACK_BYTES : stack.lowest;
    copy_plan_add_range(plan, start + ARCH_RED_ZONE_BYTES, stack.top);
}

bool copy_plan_add_go_stacks(struct copy_plan *plan, const struct goroutine_layout *layout,
                             uintptr_t thread_pointer, uintptr_t stack_pointer,
                             size_t guessed_bytes) {
    struct go_g running, system, goroutine;
    if (!thread_pointer ||
        !read_g(plan, word_at(plan, thread_pointer + (uintptr_t)layout->thread_offset), &running) ||
        !read_g(plan, word_at(plan, running.m), &system) || system.m != running.m)
        return false;
    uintptr_t current = word_at(plan, running.m + layout->current_offset);
    bool has_goroutine = read_g(plan, current, &goroutine);
    struct goroutine_place *place = &plan->goroutine;
    place->code = layout->code;
    place->lowest = has_goroutine ? goroutine.stack.lowest : 0;
    place->top = has_goroutine ? goroutine.stack.top : 0;
    place->stack_pointer = has_goroutine ? goroutine.stack_pointer : 0;
    place->program_counter = has_goroutine ? goroutine.program_counter : 0;
    place->system_stack_pointer = system.stack_pointer;
    place->chain_count = 0;
    place->later_read = LATER_READ_NEVER;
    plan->movable_goroutine = 0;

    if (has_goroutine && stack_range_holds(goroutine.stack, stack_pointer)) {
        copy_plan_add_range(plan, stack_pointer, place->top);
        if (system.stack_pointer) // where the callers are if C has called Go
            copy_plan_add_stack(plan, system.stack_pointer, guessed_bytes);
    } else {
        copy_plan_add_stack(plan, stack_pointer, guessed_bytes);
        uintptr_t left_at = has_goroutine ? word_at(plan, running.m + layout->vdso_offset) : 0;
        bool is_in_vdso = left_at && stack_range_holds(goroutine.stack, left_at);
        left_at = is_in_vdso ? left_at - VDSO_FRAME_BYTES : place->stack_pointer;
        bool is_in_handler = !stack_range_holds(system.stack, stack_pointer) &&
                             !stack_range_holds(plan->stack, stack_pointer);
        if (is_in_handler &&
            stack_range_holds(system.stack, system.stack.top - ARCH_RED_ZONE_BYTES))
            add_top_of(plan, system.stack);
        if (is_in_handler && place->top - place->lowest <= MOST_WHOLE_STACK_BYTES)
            left_at = place->lowest + ARCH_RED_ZONE_BYTES;
        if (has_goroutine && stack_range_holds(goroutine.stack, left_at)) {
            copy_plan_add_range(plan, left_at, place->top);
            plan->movable_goroutine = current;
        }
    }
    plan->has_goroutine = true;
    plan->total_bytes += sizeof *place;
    return true;
}

size_t goroutine_copy_chain(struct capture *capture, struct cursor chain,
                            enum later_read later_read) {
    capture->has_goroutine = later_read != LATER_READ_NEVER || chain.at != chain.end;
    if (!capture->has_goroutine)
        return 0;
    struct goroutine_place *place =
        (void *)(capture->bytes + capture_label_bytes(capture->labels) + capture->runtime_bytes);
    place->code = place->lowest = place->top = 0;
    place->stack_pointer = place->program_counter = place->system_stack_pointer = 0;
    place->chain_count = 0;
    place->later_read = later_read;
    for (uintptr_t *to = (uintptr_t *)(place + 1); cursor_left(&chain) >= 8; chain.at += 8)
        arch_copy(&to[place->chain_count++], chain.at, sizeof *to);
    return goroutine_bytes(place);
}
