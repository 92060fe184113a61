// Follows a function's code without running it, and tracks only the stack and frame pointers.
// Every path to a return takes the same amount off the stack, so any one path will do.
#include "unwind/arch/x86/path.h"
#include "unwind/arch/x86/patterns.h"

enum {
    // These hold the cost of one trace to some tens of microseconds.
    MAX_INSTRUCTIONS = 1024,
    MAX_PENDING_PATHS = 32,
    MAX_TARGETS = 96,
    MAX_EDGE_INSTRUCTIONS = 32, // in a prologue or an epilogue
    // A lazy binding pushes two words before it enters the loader.
    STUB_WORDS = 3,
};

struct trace {
    struct code_window window;
    struct path pending[MAX_PENDING_PATHS];
    size_t pending_count;
    uintptr_t targets[MAX_TARGETS];
    size_t target_count;
    struct arch_frame likely; // the answer if no path gives a sure one
};

// False when the target has been seen, or too many have.
static bool note_target(struct trace *trace, uintptr_t target) {
    for (size_t i = 0; i < trace->target_count; i++) {
        if (trace->targets[i] == target)
            return false;
    }
    if (trace->target_count == MAX_TARGETS)
        return false;
    trace->targets[trace->target_count++] = target;
    return true;
}

static void defer(struct trace *trace, const struct path *path, uintptr_t target) {
    if (trace->pending_count == MAX_PENDING_PATHS || !note_target(trace, target))
        return;
    struct path *pending = &trace->pending[trace->pending_count++];
    *pending = *path;
    pending->address = target;
    pending->is_straight = false;
}

static void note_likely(struct trace *trace, struct arch_frame frame) {
    frame.is_realigned = trace->likely.is_realigned;
    if (trace->likely.kind == ARCH_FRAME_UNKNOWN)
        trace->likely = frame;
}

// A call that never returns lets a path run on into the next function. That one's return then
// finds the stack aligned as for a call, and not as at an entry.
static bool may_have_overrun(const struct path *path) {
    return path->sp_at_call.base == FROM_SP &&
           (path->sp.offset - path->sp_at_call.offset) % CALL_ALIGNMENT == 0;
}

// Judges a path that has reached a return or an indirect jump. Only sure answers are returned.
static struct arch_frame leave_function(struct trace *trace, const struct path *path,
                                        const struct instruction *in) {
    struct arch_frame frame = path_frame_at(path, path->sp);
    bool is_through_table = pattern_is_through_table(in);
    if (is_through_table && path->is_straight && path->sp.base == FROM_SP && path->sp.offset <= 0) {
        frame = path_frame_at(path, (struct value){FROM_SP, 0});
        frame.max_words = STUB_WORDS;
        return frame;
    }
    // Only a plain `ret` proves anything: the loader's lazy binding uses `ret $N` as a jump.
    frame.is_proven = in->opcode == 0xc3 && path->sp_at_call.base == LOST && !path->has_guessed;
    if ((is_return(in) || is_through_table) && !may_have_overrun(path))
        return frame;
    // Another jump is a tail call if it follows an epilogue. Otherwise it may be a switch, and then
    // one of its cases comes next.
    bool may_be_switch = !is_return(in) && !is_through_table && frame.return_offset == 0;
    if (may_be_switch) {
        struct path next_case = *path;
        next_case.has_guessed = true;
        defer(trace, &next_case, path->address);
    }
    frame.is_at_edge = may_be_switch;
    if (!may_be_switch || path->sp_at_call.base == LOST)
        note_likely(trace, frame);
    return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
}

// Code that points the frame pointer at its saved value is a prologue, so the return address lies
// just above that value.
static void note_prologue(struct trace *trace, const struct path *path, bool is_first) {
    bool is_pushed = is_same(path->fp, path->spill) || (is_first && path->fp.offset == 0);
    if (path->fp.base == FROM_SP && is_pushed && path->sp_at_call.base == LOST)
        note_likely(trace, path_frame_at(path, moved(path->fp, WORD)));
}

// `lea -WORD(%reg), %rsp`, with which gcc leaves a realigned frame once its record is popped.
static bool is_realigned_exit(const struct instruction *in) {
    return in->opcode == 0x8d && in->reg == REGISTER_RSP && in->displacement == -WORD &&
           in->base != REGISTER_RSP && in->base != REGISTER_RBP;
}

static bool undoes_realignment(struct trace *trace, struct path *path) {
    struct instruction in;
    for (size_t i = 0; i < MAX_EDGE_INSTRUCTIONS && path_fetch(&trace->window, path, &in); i++) {
        if (changes_flow(&in))
            break;
        if (is_realigned_exit(&in))
            return true;
    }
    return false;
}

static struct arch_frame follow(struct trace *trace, struct path *path, size_t *steps) {
    struct instruction in;
    while (++*steps <= MAX_INSTRUCTIONS && path_fetch(&trace->window, path, &in) && !is_trap(&in)) {
        uintptr_t target = path->address + (uintptr_t)in.immediate;
        if (is_return(&in) || instruction_jumps_indirectly(&in))
            return leave_function(trace, path, &in);
        if (instruction_jumps(&in)) {
            if (!note_target(trace, target))
                break;
            path->address = target;
        } else if (instruction_branches(&in)) {
            path->is_straight = false;
            defer(trace, path, target);
        } else if (is_call(&in)) {
            path->is_straight = *steps == 1; // a call right at the start leaves the frame as it is
            path->sp_at_call = path->sp;
        } else {
            bool was_at_record =
                in.opcode == 0xc9 ? is_same(path->fp, FIRST_FP) : is_same(path->sp, FIRST_FP);
            trace->likely.is_realigned |= is_realigned_exit(&in) && path->sp.base == FROM_SP;
            path_apply(path, &in);
            if (was_at_record && path->fp.base == LOST && is_same(path->sp, moved(FIRST_FP, WORD)))
                return (struct arch_frame){.kind = ARCH_FRAME_RECORD,
                                           .is_realigned = undoes_realignment(trace, path)};
            note_prologue(trace, path, *steps == 1);
        }
    }
    return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
}

static struct path begin(struct trace *trace, struct memory_reader memory, uintptr_t address) {
    code_window_init(&trace->window, memory);
    trace->pending_count = trace->target_count = 0;
    trace->likely = (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
    return (struct path){
        .address = address, .sp = {FROM_SP, 0}, .fp = FIRST_FP, .is_straight = true};
}

struct arch_frame arch_trace_frame(struct memory_reader memory, uintptr_t pointer,
                                   bool is_return_address) {
    struct trace trace;
    struct path path = begin(&trace, memory, pointer);
    if (is_return_address)
        path.sp_at_call = path.sp;
    for (size_t steps = 0;; path = trace.pending[--trace.pending_count]) {
        struct arch_frame frame = follow(&trace, &path, &steps);
        if (frame.kind != ARCH_FRAME_UNKNOWN) {
            frame.is_at_edge |=
                trace.likely.is_at_edge && trace.likely.return_offset == frame.return_offset;
            return frame;
        }
        if (trace.pending_count == 0)
            return trace.likely;
    }
}

size_t arch_prologue_depth(struct memory_reader memory, uintptr_t start) {
    struct trace trace;
    struct path path = begin(&trace, memory, start);
    struct instruction in;
    int64_t depth = 0;
    for (size_t i = 0; i < MAX_EDGE_INSTRUCTIONS && path_fetch(&trace.window, &path, &in); i++) {
        if (changes_flow(&in))
            break;
        path_apply(&path, &in);
        if (path.sp.base == FROM_SP && path.fp.base == FROM_SP)
            depth = path.fp.offset - path.sp.offset;
    }
    return depth > 0 && depth < INT32_MAX ? (size_t)depth : 0;
}
