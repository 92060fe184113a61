// Recognises short, fixed pieces of code. trace.c follows whole functions.
#include "unwind/arch/x86/patterns.h"

enum { DIRECT_CALL_BYTES = 5, LONGEST_INDIRECT_CALL_BYTES = 7, STUB_BYTES = 16 };

// endbr64 or endbr32.
static void skip_branch_target_mark(struct cursor *code) {
    if (!SKIP(code, "\xf3\x0f\x1e\xfa"))
        SKIP(code, "\xf3\x0f\x1e\xfb");
}

static struct cursor last_bytes(const struct arch_site *site, size_t count) {
    return cursor_over(site->before + sizeof site->before - count, count);
}

static bool follows_indirect_call(const struct arch_site *site) {
    for (size_t size = 2; size <= LONGEST_INDIRECT_CALL_BYTES; size++) {
        struct cursor code = last_bytes(site, size);
        struct instruction instruction;
        if (*code.at == 0xff && decode_instruction(&code, &instruction) &&
            instruction.size == size && instruction_calls_indirectly(&instruction))
            return true;
    }
    return false;
}

static bool is_coroutine_exit(const struct arch_site *site) {
    if (pattern_is_context_exit(site))
        return true;
    struct cursor after = site_from(site, 0);
    // Go returns into the middle of `nop; call goexit1; nop`, which stands after padding.
    struct cursor before = last_bytes(site, 2);
    if (SKIP(&before, "\xcc\x90"))
        return SKIP(&after, "\xe8");
    // Boost.Context and its kin start a coroutine by `push %reg; jmp *%reg`, which ends just before
    // the address that it pushes.
    before = last_bytes(site, 3);
    struct instruction push, jump;
    return decode_instruction(&before, &push) && (push.opcode & ~7) == 0x50 &&
           decode_instruction(&before, &jump) && instruction_jumps_indirectly(&jump);
}

enum arch_site_kind arch_judge_site(const struct arch_site *site, uintptr_t pointer,
                                    uintptr_t *target) {
    *target = 0;
    if (pattern_is_signal_return(site, target))
        return ARCH_SITE_SIGNAL_RETURN;
    if (follows_indirect_call(site))
        return ARCH_SITE_INDIRECT_CALL;
    struct cursor call = last_bytes(site, DIRECT_CALL_BYTES);
    if (SKIP(&call, "\xe8")) {
        *target = pointer + (uintptr_t)cursor_signed(&call, 4);
        return ARCH_SITE_DIRECT_CALL;
    }
    return is_coroutine_exit(site) ? ARCH_SITE_COROUTINE_EXIT : ARCH_SITE_NONE;
}

uintptr_t arch_follow_stub(struct memory_reader memory, uintptr_t pointer) {
    uint8_t bytes[STUB_BYTES];
    struct cursor code = cursor_over(bytes, memory_read(memory, bytes, pointer, sizeof bytes));
    skip_branch_target_mark(&code);
    // mold's stubs begin with mov $index, %r11d or %ecx.
    if (IS_64_BIT_MODE ? SKIP(&code, "\x41\xbb") : SKIP(&code, "\xb9"))
        cursor_take(&code, 4);
    struct instruction jump;
    if (!decode_instruction(&code, &jump) || !instruction_jumps_indirectly(&jump) ||
        !pattern_is_through_table(&jump))
        return pointer;
    uintptr_t slot = (uintptr_t)jump.displacement, target;
    if (jump.base == REGISTER_RIP)
        slot += pointer + (size_t)(code.at - bytes);
    else if (jump.base != REGISTER_NONE)
        return 0;
    return memory_read(memory, &target, slot, sizeof target) == sizeof target ? target : pointer;
}

size_t arch_process_entry_bytes(const uint8_t bytes[ARCH_ENTRY_BYTES], uintptr_t pointer) {
    (void)pointer;
    struct cursor code = cursor_over(bytes, ARCH_ENTRY_BYTES);
    skip_branch_target_mark(&code);
    if (!pattern_starts_process(code))
        return 0;
    // Only glibc's loader goes on after its first call. musl's entry has nothing behind that.
    struct cursor loader = code;
    bool ends_in_call = IS_64_BIT_MODE && !SKIP(&loader, "\x48\x89\xe7");
    struct instruction instruction;
    while (decode_instruction(&code, &instruction)) {
        if ((ends_in_call && instruction.opcode == 0xe8) || instruction.opcode == 0xf4 ||
            instruction_jumps_indirectly(&instruction))
            return (size_t)(code.at - bytes);
    }
    return 0;
}

// Compilers for x86 describe every instruction, but hand-written code may do so wrongly.
bool arch_doubts_rule(struct memory_reader memory, uintptr_t pointer, const struct program *program,
                      bool is_for_calls_only) {
    (void)is_for_calls_only;
    const struct operation *cfa = program_simple_cfa(program);
    if (!memory.read || !cfa || cfa->register_number != ARCH_STACK_POINTER ||
        program_saved_offset(program, program->return_register) != -WORD_BYTES)
        return false;
    struct arch_frame frame = arch_trace_frame(memory, pointer, false);
    return frame.kind == ARCH_FRAME_FOLLOWED && frame.is_proven &&
           cfa->operand != (uintptr_t)frame.end_offset;
}

void arch_complete_interrupted(struct frame_state *state, uintptr_t context) {
    (void)state, (void)context;
}
