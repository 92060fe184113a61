#include "unwind/fallback/fallback.h"

#include "unwind/fallback/convention.h"
#include "unwind/fallback/scan.h"
#include "unwind/rules/lookup.h"
#include "unwind/rules/step.h"

bool fallback_step_over_signal(const struct evidence *evidence, const struct unwind_module *module,
                               struct frame_state *state) {
    struct code_site site = code_memo_site(evidence->space, module, state_pc(state));
    if (site.kind != ARCH_SITE_SIGNAL_RETURN)
        return false;
    uintptr_t context = state_sp(state) + site.context_offset, value;
    struct frame_state caller = {.start = state->start};
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++) {
        if (!state_read(state, context + arch_signal_register_offset(number), &value))
            return false;
        state_set(&caller, number, value);
    }
    arch_complete_interrupted(&caller, context);
    *state = caller;
    return true;
}

// Copies only the registers that are known, which are few.
static enum step_status step_to(const struct candidate *caller, struct frame_state *state,
                                enum log_trust *trust) {
    state->known_registers = caller->state.known_registers;
    state->is_return_address = true;
    state->registers[ARCH_FRAME_POINTER] = 0;
    for (uint32_t left = state->known_registers; left != 0; left &= left - 1)
        state->registers[__builtin_ctz(left)] = caller->state.registers[__builtin_ctz(left)];
    *trust = caller->trust;
    return STEP_DONE;
}

static bool find_by_record(struct evidence *evidence, const struct frame_state *state,
                           const struct arch_frame *frame, struct candidate *caller) {
    uintptr_t record = state_fp(state), word;
    if (!evidence_may_follow_frame_pointer(evidence, state) ||
        !state_read(state, record + ARCH_RECORD_RETURN_ADDRESS, &word))
        return false;
    if (!evidence_has_frame_chain(evidence, state) &&
        !(convention_record_owner(frame) == RECORD_OF_THIS_FRAME &&
          evidence_is_return_address(evidence, state, arch_code_pointer(word))))
        return false;
    state_init_caller(&caller->state, state, word, record + ARCH_RECORD_END);
    state_load(&caller->state, ARCH_FRAME_POINTER, record + ARCH_RECORD_FRAME_POINTER);
    caller->trust = LOG_TRUST_FRAME_POINTER;
    convention_finish_record(evidence, frame, caller);
    return true;
}

// Generated code need not keep to the calling convention, on which a proof rests.
static bool find_by_proof(struct evidence *evidence, const struct unwind_module *module,
                          const struct frame_state *state, struct candidate *caller) {
    if (!module || !module->tables || !lookup_is_loaded(module->tables, module->bias))
        return false;
    struct arch_frame frame =
        code_memo_proof(evidence->space, module, state_pc(state), state->is_return_address);
    bool is_found = frame.kind == ARCH_FRAME_FOLLOWED &&
                    convention_find_by_code(evidence, state, &frame, caller);
    caller->trust = LOG_TRUST_JUST_ENTERED;
    return is_found;
}

enum step_status fallback_step(struct evidence *evidence, const struct unwind_module *module,
                               struct frame_state *state, enum log_trust *trust) {
    bool may_scan = evidence->space->methods & UNWIND_SCAN;
    struct arch_frame frame =
        code_memo_frame(evidence->space, module, state_pc(state), state->is_return_address);
    struct candidate by_code, by_record, by_proof;
    bool has_code = convention_find_by_code(evidence, state, &frame, &by_code) &&
                    (by_code.trust != LOG_TRUST_SCAN || may_scan);
    *trust = LOG_TRUST_SCAN;
    bool has_record =
        (!has_code || convention_prefers_record(evidence, module, state, &frame, &by_code)) &&
        find_by_record(evidence, state, &frame, &by_record);
    // If the record is some caller's, following it would skip frames.
    bool may_skip = module && convention_record_owner(&frame) == RECORD_OF_ANY_FRAME;
    bool is_sure = has_record ? !may_skip : has_code && by_code.trust != LOG_TRUST_SCAN;
    if (!is_sure && may_scan && find_by_proof(evidence, module, state, &by_proof))
        return step_to(&by_proof, state, trust);
    if (has_record) {
        if (may_skip && may_scan && scan_below_record(evidence, state))
            return STEP_DONE;
        return step_to(&by_record, state, trust);
    }
    if (has_code)
        return step_to(&by_code, state, trust);
    // If the copy ends within a frame of known shape, a scan could find only stale addresses.
    enum step_status status = state_explain_gap(state, convention_return_slot(state, &frame));
    bool is_cut_off = status == STEP_BEYOND_COPY && frame.kind != ARCH_FRAME_UNKNOWN;
    return may_scan && !is_cut_off ? scan_for_caller(evidence, state) : status;
}

// The caller's code may have been unloaded, so its tables are asked where it has any.
static bool is_likely_caller(const struct evidence *evidence, const struct frame_state *caller) {
    const struct unwind_module *module = evidence_module(evidence, state_pc(caller) - 1);
    return module ? !step_find_rule(evidence->space, module, state_pc(caller), true)->is_doubtful
                  : evidence_is_return_address(evidence, caller, state_pc(caller));
}

enum step_status fallback_step_doubtfully(struct evidence *evidence,
                                          const struct unwind_module *module,
                                          struct frame_state *state, enum log_trust *trust) {
    const struct unwind_space *space = evidence->space;
    const struct rule *rule = step_find_rule(space, module, state_pc(state), false);
    bool is_for_calls_only = rule->is_for_calls_only;
    struct frame_state by_rule = *state;
    enum step_status status = step_by_rule(&by_rule, rule);

    struct arch_frame frame = {.kind = ARCH_FRAME_UNKNOWN};
    struct candidate by_code;
    if (lookup_is_loaded(module->tables, module->bias))
        frame = code_memo_frame(space, module, state_pc(state), false);
    if (frame.kind == ARCH_FRAME_FOLLOWED &&
        convention_find_by_code(evidence, state, &frame, &by_code)) {
        if (status == STEP_DONE && state_pc(&by_rule) == state_pc(&by_code.state) &&
            state_sp(&by_rule) == state_sp(&by_code.state))
            by_code.trust = LOG_TRUST_CFI;
        return step_to(&by_code, state, trust);
    }
    *trust = is_for_calls_only ? LOG_TRUST_SCAN : LOG_TRUST_CFI;
    if (status != STEP_DONE)
        return status;
    if (!is_for_calls_only || is_likely_caller(evidence, &by_rule)) {
        *state = by_rule;
        return STEP_DONE;
    }
    return space->methods & UNWIND_SCAN ? fallback_step(evidence, module, state, trust)
                                        : STEP_OUTSIDE_STACK;
}
