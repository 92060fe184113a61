// Generated code and coroutines, as runtimes make them.
#include <string.h>
#include <sys/mman.h>

#include "../capture.h"
#include "suites.h"

enum { PAGE_BYTES = 4096 };

void run_on_stack(void (*function)(void), void *top, uintptr_t return_address);
void boost_style_exit(void), go_style_exit(void);

static uintptr_t trampoline;

static bool is_trampoline(void *unused, uintptr_t address) {
    (void)unused;
    return address - trampoline < PAGE_BYTES;
}

// Runs `code`, which calls its argument, from a page of its own.
static void *capture_under(const char *code, size_t size) {
    void *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    trampoline = (uintptr_t)memcpy(page, code, size);
    ((void (*)(void (*)(void)))page)(capture);
    return page;
}

START_TEST(a_local_call_in_generated_code_needs_no_guess) {
    static const char CODE[] = "\x55\x48\x89\xe5"   // push %rbp; mov %rsp, %rbp
                               "\xe8\2\0\0\0\xeb\7" // call 1f; jmp 2f
                               "\x50\xff\xd7\x74\0" // 1: push %rax; call *%rdi; je .+2
                               "\x58\xc3"           // pop %rax; ret
                               "\xc9\xc3";          // 2: leave; ret
    capture_under(CODE, sizeof CODE);
    ck_assert_int_eq(walk(ALL_METHODS, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_int_eq(frames[2].trust, LOG_TRUST_FRAME_POINTER);
    ck_assert_ptr_nonnull(frames[2].module);
}
END_TEST

// Python unmaps its trampolines as it exits, before its last samples are walked.
START_TEST(generated_code_that_is_gone_stays_in_its_stacks) {
    static const char CODE[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
    void *page = capture_under(CODE, sizeof CODE);
    struct unwind_space space = self_space(ALL_METHODS);
    ck_assert_int_eq(unwind_walk(&space, &start, frames, MAX_FRAMES, &true_count), LOG_WALK_WHOLE);
    uintptr_t caller = frames[2].address;
    mprotect(page, PAGE_BYTES, PROT_NONE);

    for (int i = 0; i < 1000; i++)
        unwind_walk(&space, &start, frames, MAX_FRAMES, &count);
    ck_assert(count == true_count && frames[2].trust == LOG_TRUST_JUST_ENTERED);

    space.memo = NULL;
    space.is_generated = is_trampoline;
    ck_assert_int_eq(unwind_walk(&space, &start, frames, MAX_FRAMES, &count), LOG_WALK_WHOLE);
    ck_assert(is_trampoline(NULL, frames[1].address) && frames[2].address == caller);
}
END_TEST

static void assert_coroutine_is_whole(uintptr_t return_address, size_t expected_count) {
    if (_setjmp(scheduler) == 0)
        run_on_stack(coroutine, make_coroutine_stack() + COROUTINE_BYTES, return_address);
    ck_assert_int_eq(walk(UNWIND_CFI, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_uint_eq(count, expected_count);
}

START_TEST(a_boost_style_coroutine_is_whole) {
    assert_coroutine_is_whole((uintptr_t)boost_style_exit, 3);
}
END_TEST

START_TEST(a_goroutine_is_whole) { assert_coroutine_is_whole((uintptr_t)go_style_exit + 1, 3); }
END_TEST

START_TEST(a_coroutine_that_returns_to_zero_is_whole) { assert_coroutine_is_whole(0, 2); }
END_TEST

void add_runtime_tests(TCase *tests) {
    tcase_add_test(tests, a_local_call_in_generated_code_needs_no_guess);
    tcase_add_test(tests, generated_code_that_is_gone_stays_in_its_stacks);
    tcase_add_test(tests, a_boost_style_coroutine_is_whole);
    tcase_add_test(tests, a_goroutine_is_whole);
    tcase_add_test(tests, a_coroutine_that_returns_to_zero_is_whole);
}
