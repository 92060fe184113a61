#include "unwind/go_join.h"

#include <string.h>
#include <sys/param.h>

#include "unwind/fallback/code_memo.h"
#include "unwind/go/go_rules.h"
#include "unwind/go_growth.h"
#include "unwind/rules/step.h"
#include "unwind/tables.h"
#include "unwind/walk.h"

enum {
    FIRST_READ_BYTES = 8 << 10,
    SEAM_FRAMES = 8,
    LEAST_STACK_BYTES = 2048, // of a goroutine, whose stack is aligned to that

    // How far tail calls are followed.
    MOST_JUMPS = 8,
    JUMP_REACH_BYTES = 512,
    JUMP_BYTES = 5,
};

struct join {
    const struct unwind_space *space;
    struct frame_state copy, window; // for their bytes alone
    struct unwind_start later;       // whose one segment is the room's window
    struct go_join_room *room;
    const struct unwind_module *module;
    struct unwind_frame *frames;
    size_t capacity, count;
    bool is_full;
    uint64_t key; // for the memo: the code that has left the goroutine's stack, and where; or 0
};

static void fill_window(struct join *join, uintptr_t address, size_t bytes) {
    struct go_join_room *room = join->room;
    size_t wanted = MIN(MIN(bytes, sizeof room->window), room->limit_bytes - room->read_bytes);
    size_t size = room->later.read ? memory_read(room->later, room->window, address, wanted) : 0;
    room->read_bytes += size;
    join->later.segments[0] = (struct unwind_segment){address, room->window, size, size == bytes};
}

static bool read_later(struct join *join, uintptr_t address, uintptr_t *word) {
    if (!state_segment(&join->window, address, WORD_BYTES))
        fill_window(join, address, MAX(FIRST_READ_BYTES, join->room->read_bytes));
    return state_read(&join->window, address, word);
}

// 0 when it cannot be read.
static uintptr_t word_at(struct join *join, uintptr_t address) {
    uintptr_t word;
    return state_read(&join->copy, address, &word) || read_later(join, address, &word) ? word : 0;
}

static bool may_guess(const struct join *join) { return join->space->methods & UNWIND_SCAN; }

static struct rule rule_of(const struct join *join, const struct unwind_frame *frame) {
    return *step_find_rule(join->space, frame->module, frame->address, frame->is_return_address);
}

static bool is_move(const struct rule *rule, enum go_move move) {
    return rule->kind == RULE_GO && rule->go.move == move;
}

static uintptr_t entry_of(const struct join *join, const struct unwind_frame *frame) {
    return frame->address + !frame->is_return_address - rule_of(join, frame).function_offset;
}

// Whether a call of `callee` can have entered the frame's function, if only by tail calls.
static bool leads_to(const struct join *join, uintptr_t callee, const struct unwind_frame *frame) {
    const struct unwind_space *space = join->space;
    uintptr_t entry = entry_of(join, frame), entered[MOST_JUMPS] = {callee};
    for (size_t next = 0, count = 1; callee != entry && next < count; next++) {
        uint8_t code[JUMP_REACH_BYTES];
        uintptr_t start = entered[next];
        struct unwind_frame jump = {.module = space->find_module(space->context, start)};
        size_t size = memory_read(space->memory, code, start, sizeof code);
        for (size_t at = 0; at + JUMP_BYTES <= size && count < MOST_JUMPS; at++) {
            jump.address = start + at;
            if (code[at] != 0xe9 && code[at] != 0xeb)
                continue;
            if (entry_of(join, &jump) != start)
                break;
            int32_t distance;
            memcpy(&distance, code + at + 1, sizeof distance);
            uintptr_t target = code[at] == 0xe9 ? displaced(jump.address + JUMP_BYTES, distance)
                                                : displaced(jump.address + 2, (int8_t)distance);
            if (target == entry || (target = arch_follow_stub(space->memory, target)) == entry)
                return true;
            if (target - start >= size)
                entered[count++] = target;
        }
    }
    return callee == entry;
}

static bool may_have_called(const struct join *join, uintptr_t return_address,
                            const struct unwind_frame *callee) {
    struct code_site site = code_memo_site(join->space, join->module, return_address);
    return site.kind == ARCH_SITE_INDIRECT_CALL ||
           (site.kind == ARCH_SITE_DIRECT_CALL && leads_to(join, site.callee, callee));
}

static bool add_frame(struct join *join, struct unwind_frame frame) {
    join->is_full = join->count == join->capacity;
    if (join->is_full ||
        frame.address - join->module->start >= join->module->end - join->module->start)
        return false;
    frame.module = join->module;
    join->frames[join->count++] = frame;
    return true;
}

static struct unwind_frame *last_frame(const struct join *join) {
    return &join->frames[join->count - 1];
}

// Adds the caller of the last frame, which ends at `cfa` on the goroutine's stack.
static bool add_caller(struct join *join, const struct rule *rule, uintptr_t cfa) {
    const struct unwind_frame *callee = last_frame(join);
    uintptr_t record = word_at(join, cfa - ARCH_RECORD_END);
    bool is_call = !is_move(rule, GO_INTERRUPTED);
    if (!add_frame(join, (struct unwind_frame){word_at(join, cfa - WORD_BYTES), cfa, NULL,
                                               LOG_TRUST_CFI, is_call}))
        return false;
    struct rule own = rule_of(join, last_frame(join));
    if (own.kind == RULE_ROOT || !is_call)
        return true;
    bool are_linked = own.kind == RULE_PLAIN && own.frame_pointer_offset != 0 &&
                      rule->frame_pointer_offset != 0 && !is_move(rule, GO_CALL_FROM_C);
    return (!are_linked || record + ARCH_RECORD_END == displaced(cfa, own.cfa_offset)) &&
           may_have_called(join, last_frame(join)->address, callee);
}

// The last frame is asmcgocall's, and has its place at `sp` on the goroutine's stack. Its first
// argument there is the function of C.
static bool return_to_go(struct join *join, uintptr_t sp) {
    const struct unwind_frame *call = last_frame(join);
    struct rule rule = rule_of(join, call);
    uintptr_t cfa = displaced(sp, rule.cfa_offset);
    word_at(join, cfa - ARCH_RECORD_END); // so that all of it is read at one time
    return join->count > 1 && is_move(&rule, GO_CALL_OF_C) &&
           leads_to(join, word_at(join, cfa), call - 1) && add_caller(join, &rule, cfa);
}

// Walks the system stack from a frame that begins at `cfa`. True if it has reached the root.
static bool walk_c(struct join *join, uintptr_t cfa) {
    uintptr_t registers[ARCH_REGISTER_COUNT] = {0};
    registers[ARCH_FRAME_POINTER] = word_at(join, cfa - ARCH_RECORD_END);
    registers[ARCH_PROGRAM_COUNTER] = word_at(join, cfa - WORD_BYTES);
    registers[ARCH_STACK_POINTER] = cfa;
    const struct unwind_segment *copied = state_segment(&join->copy, cfa, 0);
    struct unwind_start start = {.registers = registers,
                                 .known_registers = UINT32_C(1) << ARCH_FRAME_POINTER |
                                                    UINT32_C(1) << ARCH_STACK_POINTER |
                                                    UINT32_C(1) << ARCH_PROGRAM_COUNTER,
                                 .segments = {copied ? *copied : join->later.segments[0]},
                                 .segment_count = 1};
    struct unwind_frame *first = join->frames + join->count;
    size_t count, room = join->capacity - join->count;
    enum log_walk_end end = unwind_walk(join->space, &start, first, room, &count);
    if (end == LOG_WALK_STACK_LIMIT) {
        fill_window(join, cfa, GO_JOIN_WINDOW_BYTES);
        start.segments[0] = join->later.segments[0];
        end = unwind_walk(join->space, &start, first, room, &count);
    }
    if (count > 0) {
        first->is_return_address = true;
        first->trust = LOG_TRUST_CFI;
    }
    join->count += count;
    join->is_full = end == LOG_WALK_TOO_DEEP;
    return end == LOG_WALK_WHOLE;
}

// cgocallback has made up a frame like asmcgocall's, by which Go's own traces skip those of C.
static bool skip_c(struct join *join, uintptr_t left_at) {
    struct unwind_frame link = {word_at(join, left_at - WORD_BYTES), left_at, join->module,
                                LOG_TRUST_SCAN, false};
    struct rule rule = rule_of(join, &link);
    if (rule.kind == RULE_PLAIN) {
        link.stack_pointer = displaced(left_at, rule.cfa_offset);
        link.address = word_at(join, link.stack_pointer - WORD_BYTES);
    }
    link.is_return_address = true;
    return may_guess(join) && add_frame(join, link);
}

// The last frame is cgocallback's, on the goroutine's stack. Its frame pointer is still that of its
// frame on the system stack, and it has brought its arguments along.
static bool cross_c(struct join *join, const struct rule *rule, bool *is_at_root) {
    size_t count = join->count;
    uintptr_t sp = last_frame(join)->stack_pointer, left_at = displaced(sp, rule->cfa_offset);
    uintptr_t record = count > 1 ? word_at(join, sp - ARCH_RECORD_END)
                                 : join->copy.start->registers[ARCH_FRAME_POINTER];
    uintptr_t function = word_at(join, sp), arguments = word_at(join, sp + WORD_BYTES);
    uintptr_t cfa = record + ARCH_RECORD_END;
    word_at(join, record); // so that all of it is read at one time
    if (function && word_at(join, cfa) == function &&
        word_at(join, cfa + WORD_BYTES) == arguments) {
        *is_at_root = walk_c(join, cfa);
        if (*is_at_root || (!join->is_full && return_to_go(join, left_at)))
            return true;
    }
    join->count = count;
    return !join->is_full && skip_c(join, left_at);
}

// The last frame has its true stack pointer, on the goroutine's stack.
static bool follow_goroutine(struct join *join) {
    for (bool is_at_root = false; !is_at_root;) {
        const struct unwind_frame *last = last_frame(join);
        struct rule rule = rule_of(join, last);
        if (rule.kind == RULE_ROOT)
            break;
        bool is_plain = (rule.kind == RULE_PLAIN && !rule.is_cfa_from_frame_pointer) ||
                        is_move(&rule, GO_INTERRUPTED);
        if (is_move(&rule, GO_CALL_FROM_C)
                ? !cross_c(join, &rule, &is_at_root)
                : !is_plain || rule.cfa_offset <= 0 ||
                      !add_caller(join, &rule, displaced(last->stack_pointer, rule.cfa_offset)))
            return false;
    }
    return true;
}

// Whether the outermost return addresses still stand where they stood.
static bool is_seam_sound(struct join *join) {
    for (size_t i = join->count > SEAM_FRAMES ? join->count - SEAM_FRAMES : 1; i < join->count;
         i++) {
        const struct unwind_frame *frame = &join->frames[i];
        uintptr_t word;
        if (!read_later(join, frame->stack_pointer - WORD_BYTES, &word) || word != frame->address)
            return false;
    }
    return join->count > 1;
}

// asmcgocall keeps its depth in the goroutine's stack, and next to that the g, which begins with
// the bounds of that stack.
static bool leave_c(struct join *join, const struct rule *rule) {
    uintptr_t slot = last_frame(join)->stack_pointer + rule->go.slot, top;
    struct memory_reader later = join->room->later;
    if (join->count > 1)
        join->key = go_memo_key(entry_of(join, last_frame(join) - 1), word_at(join, slot));
    return later.read &&
           memory_read(later, &top, word_at(join, slot + WORD_BYTES) + WORD_BYTES, sizeof top) ==
               sizeof top &&
           return_to_go(join, top - word_at(join, slot));
}

// The stack that has been too small is left as it was, until another goroutine gets it.
static bool leave_growth(struct join *join) {
    struct unwind_frame caller;
    if (!go_growth_find_caller(join->copy.start, join->frames, join->count, &caller))
        return false;
    join->key = go_memo_key(caller.address, caller.stack_pointer % LEAST_STACK_BYTES);
    const struct unwind_frame *morestack = last_frame(join);
    uintptr_t sp = caller.stack_pointer - WORD_BYTES;
    if (!add_frame(join, (struct unwind_frame){word_at(join, sp - WORD_BYTES), sp, NULL,
                                               LOG_TRUST_CFI, true}))
        return false;
    struct rule rule = rule_of(join, last_frame(join));
    return rule.kind == RULE_PLAIN && rule.cfa_offset == WORD_BYTES &&
           word_at(join, sp) == caller.address &&
           may_have_called(join, last_frame(join)->address, morestack);
}

static bool begin(struct join *join) {
    struct rule rule = rule_of(join, last_frame(join));
    if (is_move(&rule, GO_CALL_OF_C))
        return leave_c(join, &rule);
    if (is_move(&rule, GO_GROWING_STACK))
        return leave_growth(join);
    bool is_copied = state_segment(&join->copy, last_frame(join)->stack_pointer, 0);
    return (is_copied && is_move(&rule, GO_CALL_FROM_C)) || is_seam_sound(join);
}

static bool recall(struct join *join) {
    const struct go_memo *memo = &join->room->memo;
    const struct go_memo_slot *slot = join->key ? go_memo_find(memo, join->key) : NULL;
    struct unwind_frame frame = {0, last_frame(join)->stack_pointer, NULL, LOG_TRUST_SCAN, true};
    bool is_known = slot && may_guess(join);
    for (size_t i = 0; is_known && i < slot->count; i++) {
        frame.address = go_memo_address(memo, slot, i);
        is_known = add_frame(join, frame);
    }
    return is_known;
}

enum log_walk_end go_join(const struct unwind_space *space, const struct unwind_start *start,
                          struct go_join_room *room, enum log_walk_end end,
                          struct unwind_frame *frames, size_t capacity, size_t *count) {
    room->read_bytes = 0;
    const struct unwind_module *module = *count > 0 ? frames[*count - 1].module : NULL;
    if (!GO_IS_UNWOUND || (end != LOG_WALK_BAD_STACK && end != LOG_WALK_STACK_LIMIT) || !module ||
        !module->tables || !unwind_tables_are_go(module->tables))
        return end;
    struct join join = {.space = space,
                        .copy.start = start,
                        .window.start = &join.later,
                        .later.segment_count = 1,
                        .room = room,
                        .module = module,
                        .frames = frames,
                        .capacity = capacity,
                        .count = *count};
    bool is_whole = begin(&join) && follow_goroutine(&join);
    if (is_whole && join.key)
        go_memo_keep(&room->memo, join.key, module, frames + *count, join.count - *count);
    if (!is_whole && !join.is_full) {
        join.count = *count;
        is_whole = recall(&join);
    }
    if (is_whole)
        *count = join.count;
    return is_whole                                ? LOG_WALK_WHOLE
           : join.is_full                          ? LOG_WALK_TOO_DEEP
           : room->read_bytes == room->limit_bytes ? LOG_WALK_STACK_LIMIT
                                                   : LOG_WALK_STACK_MOVED;
}
