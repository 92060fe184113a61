// The convention in which a call pushes its return address.
#include "unwind/fallback/convention.h"

// Where the caller's stack begins, for a frame that seems to end at `start`. A function that
// realigns the stack works below a copy of its return address, with padding up to the original.
static uintptr_t frame_end(const struct frame_state *state, const struct arch_frame *frame,
                           uintptr_t start, uintptr_t pc) {
    enum { MAX_ALIGNMENT_BYTES = 4096 };
    uintptr_t word;
    for (uintptr_t slot = start; frame->is_realigned && slot - start < MAX_ALIGNMENT_BYTES &&
                                 state_read(state, slot, &word);
         slot += WORD_BYTES) {
        if (word == pc)
            return slot + WORD_BYTES;
    }
    return start;
}

static bool find_by_offsets(const struct evidence *evidence, const struct frame_state *state,
                            const struct arch_frame *frame, struct frame_state *caller) {
    enum { CALL_ALIGNMENT = 16 };
    if (frame->kind != ARCH_FRAME_FOLLOWED ||
        (frame->needs_alignment &&
         displaced(state_sp(state), frame->end_offset) % CALL_ALIGNMENT != 0))
        return false;
    for (size_t i = 0; i < frame->max_words; i++) {
        uintptr_t sp = state_sp(state) + i * WORD_BYTES, pc;
        if (!state_read(state, sp + (uintptr_t)frame->return_offset, &pc) ||
            !evidence_is_return_address(evidence, state, pc))
            continue;
        uintptr_t end = sp + (uintptr_t)frame->end_offset;
        state_init_caller(caller, state, pc, frame_end(state, frame, end, pc));
        if (frame->is_fp_saved)
            state_load(caller, ARCH_FRAME_POINTER, sp + (uintptr_t)frame->fp_offset);
        else if (state_knows(state, ARCH_FRAME_POINTER))
            state_set(caller, ARCH_FRAME_POINTER, state_fp(state));
        return true;
    }
    return false;
}

// For code that could not be followed. If the word at the top of the stack returns from a call to
// just before this code, the function has only just been entered.
static bool find_by_callee(const struct evidence *evidence, const struct frame_state *state,
                           const struct arch_frame *frame, struct frame_state *caller) {
    enum { MAX_DISTANCE_BYTES = 256 };
    struct arch_frame entry = {.is_realigned = frame->is_realigned,
                               .kind = ARCH_FRAME_FOLLOWED,
                               .max_words = 1,
                               .end_offset = WORD_BYTES};
    if (state->is_return_address || !find_by_offsets(evidence, state, &entry, caller))
        return false;
    struct code_site site = evidence_site(evidence, state, state_pc(caller));
    return site.kind == ARCH_SITE_DIRECT_CALL && state_pc(state) - site.callee < MAX_DISTANCE_BYTES;
}

bool convention_find_by_code(struct evidence *evidence, const struct frame_state *state,
                             const struct arch_frame *frame, struct candidate *caller) {
    bool is_unknown = frame->kind == ARCH_FRAME_UNKNOWN;
    caller->trust = is_unknown || frame->is_at_edge ? LOG_TRUST_JUST_ENTERED : LOG_TRUST_SCAN;
    return is_unknown ? find_by_callee(evidence, state, frame, &caller->state)
                      : find_by_offsets(evidence, state, frame, &caller->state);
}

enum record_owner convention_record_owner(const struct arch_frame *frame) {
    if (frame->kind == ARCH_FRAME_RECORD)
        return RECORD_OF_THIS_FRAME;
    bool is_popped = frame->is_fp_saved && frame->return_offset - frame->fp_offset == WORD_BYTES;
    return is_popped ? RECORD_POPPED : RECORD_OF_ANY_FRAME;
}

// Java's interpreter calls a piece of itself, which shares its frame: `call 1f; jmp 2f; 1: ...`.
static bool is_local_call(const struct evidence *evidence, const struct frame_state *caller) {
    enum { MAX_JUMP_BYTES = 8 };
    struct code_site site = evidence_site(evidence, caller, state_pc(caller));
    return site.kind == ARCH_SITE_DIRECT_CALL && site.callee - state_pc(caller) <= MAX_JUMP_BYTES;
}

bool convention_prefers_record(const struct evidence *evidence, const struct unwind_module *module,
                               const struct frame_state *state, const struct arch_frame *frame,
                               const struct candidate *by_code) {
    const struct frame_state *caller = &by_code->state;
    if (frame->kind == ARCH_FRAME_UNKNOWN)
        return false;
    if (frame_end(state, frame, state_fp(state) + ARCH_RECORD_END, state_pc(caller)) ==
        state_sp(caller))
        return true; // the two agree, so the caller is no guess
    // Generated callees may pop their arguments, which leaves the stack pointer of their caller in
    // doubt, but not its frame pointer.
    return !module &&
           ((state->is_return_address && convention_record_owner(frame) == RECORD_POPPED) ||
            is_local_call(evidence, caller));
}

void convention_finish_record(struct evidence *evidence, const struct arch_frame *frame,
                              struct candidate *caller) {
    (void)evidence;
    struct frame_state *state = &caller->state;
    state_set(state, ARCH_STACK_POINTER, frame_end(state, frame, state_sp(state), state_pc(state)));
}

// The return address is the last word of its frame, so the stack pointer is right as it is.
bool convention_finish_scan(struct evidence *evidence, struct frame_state *caller) {
    // Generated code has no tables by which its frame pointer could be found again.
    if (!evidence_module(evidence, state_pc(caller) - 1))
        state_load(caller, ARCH_FRAME_POINTER,
                   state_sp(caller) - ARCH_RECORD_END + ARCH_RECORD_FRAME_POINTER);
    return true;
}

uintptr_t convention_return_slot(const struct frame_state *state, const struct arch_frame *frame) {
    if (frame->kind != ARCH_FRAME_FOLLOWED && state_knows(state, ARCH_FRAME_POINTER))
        return state_fp(state) + ARCH_RECORD_RETURN_ADDRESS;
    return displaced(state_sp(state), frame->return_offset);
}
