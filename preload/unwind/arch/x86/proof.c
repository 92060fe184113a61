// Proves the size of a frame from its function's code, where trace.c settles for what is likely.
//
// Only one thing can lead a path astray: a call that never returns, behind which the next function
// begins. That function's return finds the stack pointer where the call has left it, and its own
// calls find it misaligned. So either shows such a path for what it is. If more of the same
// function follows instead, the call's arguments are still on the stack at the next branch.
#include <sys/param.h>

#include "unwind/arch/code.h"
#include "unwind/arch/x86/path.h"

enum {
    // These hold the cost of one proof to a few hundred microseconds.
    MAX_INSTRUCTIONS = 8192,
    MAX_PENDING_PATHS = 64,
    TARGET_BITS = 1 << 14,
    PROLOGUE_REACH_BYTES = 768,
    SWITCH_REACH_BYTES = 32,

    // Decoding from any byte falls in step with the true instructions well within this.
    LEAD_IN_BYTES = 128,

    REGISTER_RBX = 3,
    REGISTER_R12 = 12,
};

struct search {
    struct code_window window;
    struct path pending[MAX_PENDING_PATHS];
    size_t pending_count, steps;
    uint8_t seen_targets[TARGET_BITS / 8];
    uintptr_t start, goal; // without a goal, a path must reach a return
    int64_t highest_sp;    // that any path has reached
};

static void defer(struct search *search, struct path path, uintptr_t target) {
    uint8_t *seen = &search->seen_targets[target % TARGET_BITS / 8];
    bool is_astray = search->goal && target - search->start > 2 * PROLOGUE_REACH_BYTES;
    if (is_astray || search->pending_count == MAX_PENDING_PATHS || (*seen >> target % 8 & 1))
        return;
    *seen |= (uint8_t)(1U << target % 8);
    path.address = target;
    search->pending[search->pending_count++] = path;
}

// Unlike path_fetch, this takes no call for a push.
static bool fetch(struct search *search, struct path *path, struct instruction *in) {
    struct cursor code = code_window_at(&search->window, path->address);
    bool is_valid = decode_instruction(&code, in);
    path->address += in->size;
    return is_valid;
}

static bool is_preserved(unsigned number) {
    return number == REGISTER_RBX || number == REGISTER_RBP || number >= REGISTER_R12;
}

// For a path that has begun at an entry.
static bool is_aligned_for_call(const struct path *path) {
    return (WORD - path->sp.offset) % CALL_ALIGNMENT == 0;
}

// Here `sp_at_call` is the highest of all the path's calls.
static bool is_above_calls(const struct path *path) {
    return path->sp_at_call.base == LOST || path->sp.offset > path->sp_at_call.offset;
}

// True when the path has got to where it must.
static bool follow(struct search *search, struct path *path) {
    struct instruction in;
    bool is_in_epilogue = false, has_arguments = false;
    while (path->sp.base == FROM_SP && !(search->goal && path->sp.offset > 0)) {
        search->highest_sp = MAX(search->highest_sp, path->sp.offset);
        has_arguments &= path->sp.offset < path->sp_at_call.offset;
        if (search->goal && path->address == search->goal)
            return true;
        if (++search->steps > MAX_INSTRUCTIONS || !fetch(search, path, &in) || is_trap(&in))
            return false;
        if (is_return(&in) || instruction_jumps_indirectly(&in)) {
            // Any other jump may be that of a switch.
            bool leaves = is_return(&in) ? in.opcode == 0xc3 : is_in_epilogue;
            return leaves && !search->goal && is_above_calls(path);
        }
        if (instruction_jumps(&in) || instruction_branches(&in)) {
            if (has_arguments)
                return false;
            defer(search, *path, path->address + (uintptr_t)in.immediate);
            if (instruction_jumps(&in))
                return false;
        } else if (is_call(&in)) {
            // Such a call fetches its own address, or never returns from the function behind it.
            bool calls_next = in.opcode == 0xe8 && in.immediate == 0;
            if ((calls_next && path->address != search->goal) ||
                (search->goal && !is_aligned_for_call(path)))
                return false;
            if (is_above_calls(path))
                path->sp_at_call = path->sp;
            has_arguments = true;
            is_in_epilogue = false;
        } else {
            is_in_epilogue |= (in.opcode & ~7) == 0x58 && is_preserved(in.reg);
            path_apply(path, &in);
        }
    }
    return false;
}

// Leaves the path that has arrived in `*path`.
static bool explore(struct search *search, struct path *path) {
    __builtin_memset(search->seen_targets, 0, sizeof search->seen_targets);
    search->start = path->address;
    search->pending_count = 0;
    while (!follow(search, path)) {
        if (search->pending_count == 0)
            return false;
        *path = search->pending[--search->pending_count];
    }
    return true;
}

static struct path path_from(uintptr_t address) {
    return (struct path){.address = address, .sp = {FROM_SP, 0}, .fp = FIRST_FP};
}

// Whether the code from this path on runs through `pointer` to an indirect jump, in one frame.
static bool dispatches_through(struct search *search, struct path *path, uintptr_t pointer) {
    struct instruction in;
    bool has_passed = false;
    while (path->address < pointer + SWITCH_REACH_BYTES) {
        has_passed |= path->address == pointer && is_same(path->sp, (struct value){FROM_SP, 0});
        if (!fetch(search, path, &in))
            return false;
        if (changes_flow(&in))
            return has_passed && instruction_jumps_indirectly(&in);
        path_apply(path, &in);
    }
    return false;
}

// The jump of a switch hides its cases. But the `ja` before it leads to the default, in the same
// frame.
static bool explore_default(struct search *search, uintptr_t pointer, struct path *path) {
    for (uintptr_t branch = pointer - 1; branch > pointer - SWITCH_REACH_BYTES; branch--) {
        struct instruction in;
        *path = path_from(branch);
        if (!fetch(search, path, &in) || (in.opcode != 0x77 && in.opcode != (OPCODE_0F | 0x87)))
            continue;
        uintptr_t target = path->address + (uintptr_t)in.immediate;
        if (dispatches_through(search, path, pointer)) {
            *path = path_from(target);
            return explore(search, path);
        }
    }
    return false;
}

// A push, or `sub $n, %rsp`.
static bool may_begin_prologue(const struct instruction *in) {
    return ((in->opcode & ~7) == 0x50 && in->size <= 2) ||
           ((in->opcode == 0x81 || in->opcode == 0x83) && in->is_wide && in->reg == 5 &&
            !in->is_in_memory && in->base == REGISTER_RSP);
}

// Steps over one instruction, or over a byte that begins none. True for the first push or `sub`
// since the last call, jump or return, as any later one is only a part of a prologue.
static bool pass_entry(struct search *search, struct path *sweep, bool *is_in_frame) {
    struct instruction in;
    uintptr_t address = sweep->address;
    if (!fetch(search, sweep, &in)) {
        sweep->address = address + 1;
        return false;
    }
    bool is_entry = !*is_in_frame && may_begin_prologue(&in);
    *is_in_frame = (*is_in_frame || is_entry) && !is_trap(&in) &&
                   (!changes_flow(&in) || instruction_branches(&in));
    return is_entry;
}

// For a function that never returns, such as the first of a thread. Its prologue is the furthest
// one that leads here. The push of an argument looks like one, but the code ahead takes that off
// the stack again, and more.
static struct arch_frame prove_by_prologue(struct search *search, uintptr_t pointer,
                                           bool is_return_address) {
    search->goal = pointer;
    search->steps = 0;
    struct path sweep = path_from(pointer - PROLOGUE_REACH_BYTES - LEAD_IN_BYTES);
    for (bool is_in_frame = false;
         pointer - sweep.address <= PROLOGUE_REACH_BYTES + LEAD_IN_BYTES;) {
        struct path path = path_from(sweep.address);
        if (!pass_entry(search, &sweep, &is_in_frame) ||
            pointer - path.address > PROLOGUE_REACH_BYTES || !explore(search, &path))
            continue;
        int64_t depth = -path.sp.offset;
        if (depth < search->highest_sp || (is_return_address && !is_aligned_for_call(&path)))
            continue;
        if (path.spill.base == FROM_SP && path.spill.offset >= path.sp.offset)
            path.fp = (struct value){LOADED_FROM_SP, path.spill.offset + depth};
        struct arch_frame frame = path_frame_at(&path, (struct value){FROM_SP, depth});
        frame.needs_alignment = true;
        return frame;
    }
    return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
}

struct arch_frame arch_prove_frame(struct memory_reader memory, uintptr_t pointer,
                                   bool is_return_address) {
    if (!IS_64_BIT_MODE) // where callees take arguments off the stack
        return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
    struct search search;
    code_window_init(&search.window, memory);
    search.steps = search.goal = 0;
    search.highest_sp = 0;
    struct path path = path_from(pointer);
    if (is_return_address)
        path.sp_at_call = path.sp;
    if (explore(&search, &path) || (!is_return_address && explore_default(&search, pointer, &path)))
        return path_frame_at(&path, path.sp);
    return prove_by_prologue(&search, pointer, is_return_address);
}
