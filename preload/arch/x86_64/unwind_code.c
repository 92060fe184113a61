// Recognises short, fixed pieces of code. unwind_trace.c follows whole functions.
#include "unwind_code.h"

#include "unwind_decode.h"

enum { DIRECT_CALL_BYTES = 5, LONGEST_INDIRECT_CALL_BYTES = 7, STUB_BYTES = 16 };

// Steps over `pattern` if the code starts with it. Patterns are literals, and may hold zeros.
#define SKIP(code, pattern) skip(code, pattern, sizeof(pattern) - 1)

static bool skip(struct cursor *code, const char *pattern, size_t size) {
    struct cursor rest = *code;
    for (size_t i = 0; i < size; i++) {
        if (cursor_byte(&rest) != (uint8_t)pattern[i] || rest.has_failed)
            return false;
    }
    *code = rest;
    return true;
}

static void skip_branch_target_mark(struct cursor *code) { SKIP(code, "\xf3\x0f\x1e\xfa"); }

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

static bool skip_sigreturn_number(struct cursor *code) {
    return SKIP(code, "\x48\xc7\xc0\x0f\0\0\0") || SKIP(code, "\xb8\x0f\0\0\0");
}

// mov $SYS_rt_sigreturn, %rax or %eax; syscall. The site may be at either instruction.
static bool is_signal_return(const struct arch_site *site) {
    struct cursor code = cursor_over(site->after, sizeof site->after);
    struct cursor long_move = last_bytes(site, 7), short_move = last_bytes(site, 5);
    return (skip_sigreturn_number(&code) || skip_sigreturn_number(&long_move) ||
            skip_sigreturn_number(&short_move)) &&
           SKIP(&code, "\x0f\x05");
}

static bool is_coroutine_exit(const struct arch_site *site) {
    struct cursor after = cursor_over(site->after, sizeof site->after);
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

enum arch_site_kind arch_judge_site(const struct arch_site *site, uintptr_t address,
                                    uintptr_t *target) {
    *target = 0;
    if (is_signal_return(site))
        return ARCH_SITE_SIGNAL_RETURN;
    if (follows_indirect_call(site))
        return ARCH_SITE_INDIRECT_CALL;
    struct cursor call = last_bytes(site, DIRECT_CALL_BYTES);
    if (SKIP(&call, "\xe8")) {
        *target = address + (uintptr_t)cursor_signed(&call, 4);
        return ARCH_SITE_DIRECT_CALL;
    }
    return is_coroutine_exit(site) ? ARCH_SITE_COROUTINE_EXIT : ARCH_SITE_NONE;
}

uintptr_t arch_follow_stub(unwind_read_memory *read_code, uintptr_t address) {
    uint8_t bytes[STUB_BYTES];
    struct cursor code = cursor_over(bytes, read_code(bytes, address, sizeof bytes));
    skip_branch_target_mark(&code);
    if (SKIP(&code, "\x41\xbb")) // mold's stubs begin with mov $index, %r11d
        cursor_take(&code, 4);
    struct instruction jump;
    if (!decode_instruction(&code, &jump) || !instruction_jumps_indirectly(&jump) ||
        jump.base != REGISTER_RIP)
        return address;
    uintptr_t slot = address + (size_t)(code.at - bytes) + (uintptr_t)jump.displacement, target;
    return read_code(&target, slot, sizeof target) == sizeof target ? target : address;
}

size_t arch_process_entry_bytes(const uint8_t bytes[ARCH_ENTRY_BYTES]) {
    struct cursor code = cursor_over(bytes, ARCH_ENTRY_BYTES);
    skip_branch_target_mark(&code);
    // The loader begins with mov %rsp, %rdi; a program with xor %ebp, %ebp.
    if (!SKIP(&code, "\x48\x89\xe7") && !SKIP(&code, "\x31\xed") && !SKIP(&code, "\x48\x31\xed"))
        return 0;
    struct instruction instruction;
    while (decode_instruction(&code, &instruction)) {
        if (instruction.opcode == 0xf4 || instruction_jumps_indirectly(&instruction))
            return (size_t)(code.at - bytes);
    }
    return 0;
}
