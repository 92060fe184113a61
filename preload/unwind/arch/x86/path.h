// One way through a function's code, on which only the stack and frame pointers are tracked.
#ifndef UNWIND_ARCH_X86_PATH_H
#define UNWIND_ARCH_X86_PATH_H

#include "unwind/arch/window.h"
#include "unwind/arch/x86/decode.h"

enum { WORD = sizeof(uintptr_t), CALL_ALIGNMENT = 16 };

// A value, in terms of the registers at the address where the trace began.
struct value {
    enum { LOST, FROM_SP, FROM_FP, LOADED_FROM_SP } base;
    int64_t offset;
};

static const struct value FIRST_FP = {FROM_FP, 0};

struct path {
    uintptr_t address;
    struct value sp, fp;
    struct value spill;      // where the path itself pushed the first frame pointer
    struct value sp_at_call; // LOST while it has passed no call
    bool has_guessed;        // it has taken what follows an indirect jump for one of its cases
    bool is_straight;        // it has passed no branch and no call
};

static inline bool is_same(struct value a, struct value b) {
    return a.base != LOST && a.base == b.base && a.offset == b.offset;
}

static inline struct value moved(struct value value, int64_t distance) {
    bool is_address = value.base == FROM_SP || value.base == FROM_FP;
    return is_address ? (struct value){value.base, value.offset + distance} : (struct value){0};
}

static inline bool is_call(const struct instruction *in) {
    return in->opcode == 0xe8 || instruction_calls_indirectly(in);
}

static inline bool is_return(const struct instruction *in) { return (in->opcode & ~1) == 0xc2; }

static inline bool changes_flow(const struct instruction *in) {
    return is_call(in) || instruction_branches(in) || instruction_jumps(in) || is_return(in) ||
           instruction_jumps_indirectly(in);
}

// int3, hlt and ud2.
static inline bool is_trap(const struct instruction *in) {
    return in->opcode == 0xcc || in->opcode == 0xf4 || in->opcode == (OPCODE_0F | 0x0b);
}

// Reads the next instruction, and moves the path's address behind it.
bool path_fetch(struct code_window *window, struct path *path, struct instruction *instruction);

// For an instruction that does not change the flow.
void path_apply(struct path *path, const struct instruction *in);

// The frame of a path whose return address is at `slot`.
struct arch_frame path_frame_at(const struct path *path, struct value slot);

#endif
