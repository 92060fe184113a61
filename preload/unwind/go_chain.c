#include "unwind/go_chain.h"

#include "unwind/go/go_calls.h"
#include "unwind/go/go_rules.h"
#include "unwind/go_growth.h"
#include "unwind/rules/lookup.h"
#include "unwind/tables.h"

// The index of the return address in the record that `state` points to. The kernel's way there is
// retraced in the copy, since C code may have used the register for something else.
static size_t find_link(const struct frame_state *state, const uintptr_t *chain, size_t count) {
    if (!state_knows(state, ARCH_FRAME_POINTER))
        return count;
    uintptr_t record = state->start->registers[ARCH_FRAME_POINTER], word;
    size_t index = 0;
    for (; index < count && record != state_fp(state); index++)
        if (!state_read(state, record + ARCH_RECORD_RETURN_ADDRESS, &word) ||
            word != chain[index] || !state_read(state, record + ARCH_RECORD_FRAME_POINTER, &record))
            return count;
    return index;
}

struct trail {
    const struct unwind_module *module;
    const struct go_tables *tables;
    const uintptr_t *next, *end; // in the chain
    uintptr_t frame_end;         // of the last frame, or at first of the last one with a record
    bool has_begun;
    struct unwind_frame *frames;
    size_t capacity, count;
};

static bool add_frame(struct trail *trail, uintptr_t address, uintptr_t sp,
                      bool is_return_address) {
    if (trail->count == trail->capacity)
        return false;
    trail->frames[trail->count++] = (struct unwind_frame){
        address, sp, trail->module, LOG_TRUST_FRAME_POINTER, is_return_address};
    return true;
}

// A function without a record makes the chain skip its caller. Before Go 1.21 those that change
// stacks have none, nor have the write barriers. Where several of the caller's calls fit, this
// returns one of them, and sets `*function` to the caller's start.
static uintptr_t find_skipped_caller(const struct trail *trail, const struct rule *rule,
                                     uintptr_t *function) {
    const struct unwind_frame *last = &trail->frames[trail->count - 1];
    uintptr_t bias = trail->module->bias, next = *trail->next - bias, found = 0;
    uintptr_t entry = last->address + !last->is_return_address - bias - rule->function_offset;
    if (rule->kind == RULE_GO && rule->go.move == GO_SYSTEM_STACK && trail->count > 1) {
        uintptr_t given = last[-1].address - last[-1].is_return_address - bias;
        if (!(found = go_only_call_below(trail->tables, entry, next, given)))
            found = go_call_with_closure(trail->tables, entry, given);
    }
    if (!found && !(found = go_only_call_below(trail->tables, entry, next, 0)) &&
        (found = go_any_call_below(trail->tables, entry, next)))
        *function = go_callee_before(trail->tables, next) + bias;
    return found ? found + bias : 0;
}

static bool is_in_chain(const struct rule *rule) {
    return rule->kind == RULE_PLAIN ||
           (rule->kind == RULE_GO &&
            (rule->go.move == GO_BY_RECORD || rule->go.move == GO_SYSTEM_STACK ||
             rule->go.move == GO_CALL_OF_C || rule->go.move == GO_INTERRUPTED));
}

// Adds the caller of the last frame, and replaces that frame's rule by the caller's.
static bool add_caller(struct trail *trail, struct rule *rule) {
    const struct unwind_module *module = trail->module;
    if (!is_in_chain(rule) || trail->next == trail->end)
        return false;
    bool has_record = rule->frame_pointer_offset != 0;
    bool is_call = rule->kind != RULE_GO || rule->go.move != GO_INTERRUPTED;
    uintptr_t function = 0;
    uintptr_t address = has_record ? *trail->next++ : find_skipped_caller(trail, rule, &function);
    if (address - module->start >= module->end - module->start)
        return false;
    *rule = *lookup_rule(module->tables, address - module->bias, is_call);
    if (has_record || trail->has_begun)
        trail->frame_end += (uintptr_t)rule->cfa_offset;
    trail->has_begun = true;
    uintptr_t sp = trail->frame_end - (uintptr_t)rule->cfa_offset;
    return !rule->is_doubtful && (has_record || rule->frame_pointer_offset != 0) &&
           add_frame(trail, function ? function : address, sp, is_call && !function);
}

// Before Go 1.21 morestack leaves the frame pointer alone, which is then that of the caller of the
// function that needs the room.
static bool add_growing(struct trail *trail, const struct unwind_start *start, struct rule *rule) {
    const struct unwind_module *module = trail->module;
    struct unwind_frame caller;
    if (!go_growth_find_caller(start, trail->frames, trail->count, &caller))
        return false;
    *rule = *lookup_rule(module->tables, caller.address - module->bias, true);
    uintptr_t function = go_callee_before(trail->tables, caller.address - module->bias);
    return trail->frame_end == displaced(caller.stack_pointer, rule->cfa_offset) && function &&
           add_frame(trail, function + module->bias, caller.stack_pointer - WORD_BYTES, false) &&
           add_frame(trail, caller.address, caller.stack_pointer, true);
}

bool go_chain_is_needed(const struct frame_state *state, const struct rule *rule) {
    return state->start->goroutine->chain_count > 0 && rule->kind == RULE_PLAIN &&
           !state->is_return_address && !state_segment(state, state_sp(state), 0) &&
           !rule->is_cfa_from_frame_pointer &&
           (rule->frame_pointer_offset == 0 ||
            state_fp(state) + ARCH_RECORD_END == displaced(state_sp(state), rule->cfa_offset));
}

enum log_walk_end go_chain_finish(const struct frame_state *state, const struct rule *rule,
                                  struct unwind_frame *frames, size_t capacity, size_t *count) {
    const struct goroutine_place *place = state->start->goroutine;
    const struct unwind_module *module = frames[*count - 1].module;
    if (!place || !unwind_tables_are_go(module->tables))
        return LOG_WALK_BAD_STACK;
    const uintptr_t *chain = goroutine_chain(place);
    struct trail trail = {.module = module,
                          .tables = unwind_tables_go(module->tables),
                          .next = chain + find_link(state, chain, place->chain_count),
                          .end = chain + place->chain_count,
                          .frame_end = state_fp(state) + ARCH_RECORD_END,
                          .frames = frames,
                          .capacity = capacity,
                          .count = *count};
    struct rule last = *rule;
    bool goes_on = trail.tables && trail.next < trail.end;
    if (goes_on && rule->kind == RULE_GO && rule->go.move == GO_GROWING_STACK)
        goes_on = add_growing(&trail, state->start, &last);
    while (goes_on && last.kind != RULE_ROOT)
        goes_on = add_caller(&trail, &last);
    *count = trail.count;
    return goes_on                   ? LOG_WALK_WHOLE
           : trail.count == capacity ? LOG_WALK_TOO_DEEP
                                     : LOG_WALK_BAD_STACK;
}
