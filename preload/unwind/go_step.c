#include "unwind/go_step.h"

#include "unwind/go/go_rules.h"
#include "unwind/rules/step.h"
#include "unwind/tables.h"

static bool is_on_goroutine(const struct goroutine_place *place, uintptr_t address) {
    return address >= place->lowest && address < place->top;
}

// Steps over the frame as it stands at `sp`.
static enum go_step step_from(struct frame_state *state, const struct rule *rule, uintptr_t sp) {
    struct rule plain = {.kind = RULE_PLAIN,
                         .cfa_offset = rule->cfa_offset,
                         .return_offset = rule->return_offset,
                         .frame_pointer_offset = rule->frame_pointer_offset};
    state_set(state, ARCH_STACK_POINTER, sp);
    return step_by_rule(state, &plain) == STEP_DONE ? GO_STEP_DONE : GO_STEP_FAILED;
}

static enum go_step step_by_record(struct frame_state *state, const struct rule *rule) {
    if (rule->frame_pointer_offset == 0 || !state_knows(state, ARCH_FRAME_POINTER))
        return GO_STEP_FAILED;
    return step_from(state, rule, state_fp(state) + ARCH_RECORD_END - (uintptr_t)rule->cfa_offset);
}

// For a function that takes its frame pointer along to another stack.
static enum go_step step_in_place(struct frame_state *state, const struct rule *rule) {
    return state_fp(state) + ARCH_RECORD_END == displaced(state_sp(state), rule->cfa_offset)
               ? step_by_record(state, rule)
               : GO_STEP_FAILED;
}

// In the midst of the system call the stack pointer may be the restored one, so the context must
// begin as the kernel writes it: with a few flags, and no link.
static enum go_step step_over_signal(struct frame_state *state) {
    enum { MOST_FLAGS = 7 };
    uintptr_t context = state_sp(state), value;
    if (!state_read(state, context, &value) || value - 1 >= MOST_FLAGS ||
        !state_read(state, context + WORD_BYTES, &value) || value != 0)
        return GO_STEP_FAILED;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++) {
        if (!state_read(state, context + arch_signal_register_offset(number), &value))
            return GO_STEP_FAILED;
        state_set(state, number, value);
    }
    return GO_STEP_DONE;
}

// An interrupted function may not have changed stacks at all, and its frame pointer shows that.
static enum go_step step_to_goroutine(struct frame_state *state, const struct rule *rule,
                                      const struct goroutine_place *place) {
    if (place && is_on_goroutine(place, state_sp(state)))
        return step_from(state, rule, state_sp(state));
    if (place && is_on_goroutine(place, place->stack_pointer) &&
        (state->is_return_address || is_on_goroutine(place, state_fp(state))))
        return step_from(state, rule, place->stack_pointer);
    return step_by_record(state, rule);
}

// Each call from C keeps the place of the one before it, so those that the walk has passed are
// skipped.
static enum go_step step_to_c(struct frame_state *state, const struct rule *rule,
                              const struct goroutine_place *place,
                              const struct unwind_frame *frames, size_t count) {
    if (!is_on_goroutine(place, state_sp(state)))
        return step_from(state, rule, state_sp(state));
    while (count > 0 && is_on_goroutine(place, frames[count - 1].stack_pointer))
        count--;
    uintptr_t sp = place->system_stack_pointer, earlier;
    for (; count > 0 && sp <= frames[count - 1].stack_pointer; sp = earlier)
        if (!state_read(state, sp, &earlier) || earlier <= sp)
            return GO_STEP_FAILED;
    return step_from(state, rule, sp);
}

// A goroutine is also preempted through morestack. The thread then goes on to another goroutine.
static bool has_entered_scheduler(const struct unwind_frame *frames, size_t count) {
    enum { MOST_FRAMES_BETWEEN = 6 };
    const struct unwind_module *module = frames[count - 1].module;
    const struct go_tables *tables = unwind_tables_go(module->tables);
    for (size_t i = 1; tables && i < count && i <= MOST_FRAMES_BETWEEN; i++) {
        const struct unwind_frame *frame = &frames[count - 1 - i];
        uintptr_t address = frame->address - frame->is_return_address - module->bias;
        if (go_is_in_function(tables, address, "runtime.schedule") ||
            go_is_in_function(tables, address, "runtime.goschedImpl") ||
            go_is_in_function(tables, address, "runtime.gopreempt_m"))
            return true;
    }
    return false;
}

static enum go_step step_to_growing(struct frame_state *state, const struct goroutine_place *place,
                                    const struct unwind_frame *frames, size_t count) {
    if ((place && place->top == 0) || has_entered_scheduler(frames, count))
        return GO_STEP_AT_ROOT;
    if (!place || !is_on_goroutine(place, place->stack_pointer))
        return GO_STEP_FAILED;
    state_init_caller(state, state, place->program_counter, place->stack_pointer);
    return GO_STEP_DONE;
}

enum go_step go_step(struct frame_state *state, const struct rule *rule,
                     const struct unwind_frame *frames, size_t count) {
    const struct unwind_module *module = frames[count - 1].module;
    const struct goroutine_place *place = state->start->goroutine;
    if (place && place->code - module->start >= module->end - module->start)
        place = NULL; // it has only a chain, or is of another library's runtime
    uintptr_t kept = 0;
    bool has_slot = state_read(state, state_sp(state) + rule->go.slot, &kept);
    switch (rule->go.move) {
    case GO_INTERRUPTED: {
        enum go_step step = step_from(state, rule, state_sp(state));
        state->is_return_address = false;
        return step;
    }
    case GO_SIGNAL_RETURN:
        return step_over_signal(state);
    case GO_SYSTEM_STACK:
        return step_to_goroutine(state, rule, place);
    case GO_CALL_OF_C:
        return place && has_slot && is_on_goroutine(place, place->top - kept)
                   ? step_from(state, rule, place->top - kept)
                   : GO_STEP_FAILED;
    case GO_CALL_IN_PLACE:
        return has_slot ? step_from(state, rule, kept) : GO_STEP_FAILED;
    case GO_CALL_FROM_C:
        return place ? step_to_c(state, rule, place, frames, count) : step_in_place(state, rule);
    case GO_GROWING_STACK:
        return step_to_growing(state, place, frames, count);
    default:
        return step_by_record(state, rule);
    }
}
