// Machine code, as bytes: instruction lengths and the kinds of return address.
#include <string.h>

#include "suites.h"
#include "unit/unwind/self.h"
#include "unwind/arch/code.h"
#include "unwind/arch/kernel_code.h"
#include "unwind/arch/x86/decode.h"

const struct bytes INDIRECT_CALL = BYTES("\xff\xd0");

START_TEST(each_form_of_instruction_has_its_length) {
    static const struct bytes INSTRUCTIONS[] = {
        BYTES("\x41\x57"),                                 // push %r15
        BYTES("\x48\xb8\1\2\3\4\5\6\7\x08"),               // movabs $n, %rax
        BYTES("\x66\xc7\x44\x24\x08\1\2"),                 // movw $n, 8(%rsp)
        BYTES("\x64\x48\x8b\x04\x25\x28\0\0\0"),           // mov %fs:40, %rax
        BYTES("\xf6\x05\1\2\3\4\5"),                       // testb $n, n(%rip)
        BYTES("\xf7\xd8"),                                 // neg %eax
        BYTES("\x66\x2e\x0f\x1f\x84\0\0\0\0\0"),           // nopw
        BYTES("\x66\x0f\x3a\x44\xc1\x11"),                 // pclmulqdq
        BYTES("\x66\x0f\x38\xdc\xc1"),                     // aesenc
        BYTES("\xc5\xf8\x77"),                             // vzeroupper
        BYTES("\xc4\xe3\xfb\xf0\xc0\x29"),                 // rorx
        BYTES("\x62\xf1\xfe\x48\x6f\x84\x24\x08\x01\0\0"), // vmovdqu64
    };
    for (size_t i = 0; i < sizeof INSTRUCTIONS / sizeof *INSTRUCTIONS; i++) {
        struct instruction instruction;
        struct cursor whole = cursor_over(INSTRUCTIONS[i].text, INSTRUCTIONS[i].size);
        struct cursor cut = cursor_over(INSTRUCTIONS[i].text, INSTRUCTIONS[i].size - 1);
        ck_assert(decode_instruction(&whole, &instruction));
        ck_assert_uint_eq(instruction.size, INSTRUCTIONS[i].size);
        ck_assert(!decode_instruction(&cut, &instruction));
    }
}
END_TEST

static enum arch_site_kind judge_after(struct bytes code, uintptr_t *target) {
    struct arch_site site = {0};
    memcpy(site.before + sizeof site.before - code.size, code.text, code.size);
    return arch_judge_site(&site, 0x1000, target);
}

START_TEST(only_a_whole_call_makes_a_return_address) {
    static const struct bytes CALLS[] = {BYTES("\x41\xff\xd3"), BYTES("\xff\x50\x10"),
                                         BYTES("\xff\x14\x24"), BYTES("\xff\x15\1\2\3\4"),
                                         BYTES("\xff\x94\xc8\1\2\3\4")};
    static const struct bytes OTHERS[] = {BYTES("\xff\xe0"), BYTES("\xff\x50"),
                                          BYTES("\xff\xd0\x90"), BYTES("\xe9\1\2\3\4")};
    uintptr_t target;
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
        ck_assert_int_eq(judge_after(CALLS[i], &target), ARCH_SITE_INDIRECT_CALL);
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        ck_assert_int_eq(judge_after(OTHERS[i], &target), ARCH_SITE_NONE);
    ck_assert_int_eq(judge_after((struct bytes)BYTES("\xe8\xf0\xff\xff\xff"), &target),
                     ARCH_SITE_DIRECT_CALL);
    ck_assert_uint_eq(target, 0xff0);
}
END_TEST

#define MOV_1_EAX "\xb8\1\0\0\0"
#define SYSCALL "\x0f\x05"

START_TEST(a_call_s_number_is_known_only_if_every_path_gives_it) {
    enum { RDI = 5, R9 = 9 };
    static const struct {
        struct bytes code;
        unsigned kind;
        int32_t value;
        uint32_t twins;
    } CASES[] = {
        {BYTES(MOV_1_EAX "\x48\x89\xde" SYSCALL), ORIGIN_CONSTANT, 1, 0},   // mov %rbx, %rsi
        {BYTES("\x31\xc0" SYSCALL), ORIGIN_CONSTANT, 0, 0},                 // xor %eax, %eax
        {BYTES("\x48\x89\xf8\x48\x89\xf7" SYSCALL), ORIGIN_CALLER, RDI, 0}, // libc's syscall()
        {BYTES("\x48\x8b\x44\x24\x10\x53" SYSCALL), ORIGIN_STACK, 24, 0},   // from 16(%rsp); push
        {BYTES("\x90\x44\x89\xc8" SYSCALL "\xeb\xf9"), ORIGIN_OTHER, 0, 1 << R9}, // in a loop
        {BYTES("\x74\x05" MOV_1_EAX SYSCALL), ORIGIN_OTHER, 0, 0},       // je skips the mov
        {BYTES(MOV_1_EAX SYSCALL "\xeb\xfc"), ORIGIN_OTHER, 0, 0},       // a jump from behind
        {BYTES(MOV_1_EAX "\x0f\x44\xc6" SYSCALL), ORIGIN_OTHER, 0, 0},   // cmove %esi, %eax
        {BYTES(MOV_1_EAX "\x88\xdc" SYSCALL), ORIGIN_OTHER, 0, 0},       // mov %bl, %ah
        {BYTES(MOV_1_EAX "\xff\xd3" SYSCALL), ORIGIN_OTHER, 0, 0},       // call *%rbx
        {BYTES("\x8b\x04\x24\x89\x34\x24" SYSCALL), ORIGIN_OTHER, 0, 0}, // its slot is reused
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        static char code[4096];
        memcpy(memset(code, 0xcc, sizeof code), CASES[i].code.text, CASES[i].code.size);
        const char *call = memmem(code, sizeof code, SYSCALL, 2);
        struct arch_origin origin =
            arch_trace_register(SELF_MEMORY, (uintptr_t)code, (uintptr_t)call + 2, 0);
        ck_assert_msg(origin.kind == CASES[i].kind &&
                          (origin.twin_registers & ~1U) == CASES[i].twins &&
                          (origin.kind == ORIGIN_OTHER || origin.value == CASES[i].value),
                      "case %zu", i);
    }
}
END_TEST

void add_code_tests(TCase *tests) {
    add_stepping_tests(tests);
    add_runtime_tests(tests);
    add_go_table_tests(tests);
    tcase_add_test(tests, each_form_of_instruction_has_its_length);
    tcase_add_test(tests, only_a_whole_call_makes_a_return_address);
    tcase_add_test(tests, a_call_s_number_is_known_only_if_every_path_gives_it);
}
