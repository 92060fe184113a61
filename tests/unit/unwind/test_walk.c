// Where walks end and why, on this program's own stacks.
#include <execinfo.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "self.h"
#include "suites.h"

#define FRAME __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum { MAX_FRAMES = 12000, COROUTINE_BYTES = 64 << 10, PAGE_BYTES = 4096 };

void run_on_stack(void (*function)(void), void *top, uintptr_t return_address);
void boost_style_exit(void), go_style_exit(void);

// What `capture` saw, and the walk of it.
static uintptr_t registers[ARCH_REGISTER_COUNT], stack_top;
static struct unwind_start start;
static void *truth[MAX_FRAMES];
static size_t true_count, count;
static struct unwind_frame frames[MAX_FRAMES];

FRAME static void capture(void) {
    ucontext_t context;
    getcontext(&context);
    start = self_start(&context, stack_top ? stack_top : self_stack_top(), registers);
    struct unwind_segment *segment = &start.segments[0];
    static uint8_t copy[8 << 20];
    ck_assert_uint_le(segment->size, sizeof copy);
    ck_assert_uint_eq(self_read_memory(copy, segment->address, segment->size), segment->size);
    segment->bytes = copy;
    true_count = stack_top ? 0 : (size_t)backtrace(truth, MAX_FRAMES);
}

static enum log_walk_end walk(unsigned methods, size_t capacity) {
    struct unwind_space space = self_space(methods);
    // The second walk finds its rules cached.
    size_t cold_count;
    enum log_walk_end end = unwind_walk(&space, &start, frames, capacity, &cold_count);
    ck_assert_int_eq(unwind_walk(&space, &start, frames, capacity, &count), end);
    ck_assert_uint_eq(count, cold_count);
    return end;
}

static void assert_frames_are_true(void) {
    ck_assert_uint_le(count, true_count);
    for (size_t i = 1; i < count; i++) {
        if (frames[i].address != (uintptr_t)truth[i])
            ck_abort_msg("frame %zu is wrong", i);
    }
}

static void assert_whole(unsigned methods) {
    ck_assert_int_eq(walk(methods, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_uint_eq(count, true_count);
    assert_frames_are_true();
}

FRAME static void recurse(int depth) {
    char locals[200];
    if (depth > 0)
        recurse(depth - 1);
    else
        capture();
    KEEP(locals);
}

START_TEST(ten_thousand_frames_equal_those_of_backtrace) {
    recurse(10000);
    assert_whole(UNWIND_CFI);
    ck_assert_uint_gt(count, 10000);
    ck_assert(!frames[0].is_return_address && frames[1].is_return_address);
}
END_TEST

START_TEST(a_walk_is_too_deep_only_when_a_frame_finds_no_room) {
    recurse(10);
    ck_assert_int_eq(walk(ALL_METHODS, true_count), LOG_WALK_WHOLE);
    for (size_t capacity = 0; capacity < true_count; capacity++) {
        ck_assert_int_eq(walk(ALL_METHODS, capacity), LOG_WALK_TOO_DEEP);
        ck_assert_uint_eq(count, capacity);
    }
}
END_TEST

START_TEST(running_off_a_cut_copy_is_the_stack_limit) {
    recurse(20);
    for (size_t size = 2048; size < 2400; size += 4) {
        start.segments[0].size = size;
        start.segments[0].is_cut = true;
        ck_assert_int_eq(walk(ALL_METHODS, MAX_FRAMES), LOG_WALK_STACK_LIMIT);
        assert_frames_are_true();
        start.segments[0].is_cut = false;
        ck_assert_int_eq(walk(ALL_METHODS, MAX_FRAMES), LOG_WALK_BAD_STACK);
    }
}
END_TEST

START_TEST(a_walk_without_a_stack_pointer_has_no_frames) {
    capture();
    start.known_registers = 1U << ARCH_PROGRAM_COUNTER;
    ck_assert_int_eq(walk(ALL_METHODS, MAX_FRAMES), LOG_WALK_NO_REGISTERS);
    ck_assert_uint_eq(count, 0);
}
END_TEST

START_TEST(a_return_address_overwritten_with_zero_is_not_the_root) {
    recurse(5);
    walk(UNWIND_CFI, MAX_FRAMES);
    size_t offset = frames[3].stack_pointer - sizeof(uintptr_t) - start.segments[0].address;
    memset((uint8_t *)start.segments[0].bytes + offset, 0, sizeof(uintptr_t));
    ck_assert_int_eq(walk(UNWIND_CFI, MAX_FRAMES), LOG_WALK_BAD_STACK);
    ck_assert_uint_eq(count, 3);
}
END_TEST

START_TEST(the_loaders_entry_point_is_a_root) {
    capture();
    uintptr_t loader = getauxval(AT_BASE);
    registers[ARCH_PROGRAM_COUNTER] = loader + ((const ElfW(Ehdr) *)loader)->e_entry;
    ck_assert_int_eq(walk(UNWIND_CFI, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_uint_eq(count, 1);
}
END_TEST

// Asking for the frame's address makes the compiler base the frame on the frame pointer.
FRAME static void framed(void) {
    char locals[4000];
    KEEP(__builtin_frame_address(0));
    KEEP(locals);
    capture();
    KEEP(locals);
}

FRAME static void grown(size_t size) {
    char locals[size];
    memset(locals, 0, size);
    KEEP(locals);
    capture();
    KEEP(locals);
}

// Leaves the state of a thread that is blocked in the second frame.
static void forget_all_but_sp_and_pc(void) {
    walk(UNWIND_CFI, MAX_FRAMES);
    registers[ARCH_PROGRAM_COUNTER] = frames[1].address;
    registers[ARCH_STACK_POINTER] = frames[1].stack_pointer;
    start.known_registers = 1U << ARCH_PROGRAM_COUNTER | 1U << ARCH_STACK_POINTER;
    memmove(truth, truth + 1, --true_count * sizeof *truth);
}

START_TEST(a_missing_frame_pointer_is_found_from_the_prologue) {
    recurse(12); // leaves return addresses where the variables of `framed` will be
    framed();
    forget_all_but_sp_and_pc();
    assert_whole(ALL_METHODS);
    ck_assert_int_eq(frames[1].trust, LOG_TRUST_FRAME_POINTER);
    ck_assert_int_eq(walk(UNWIND_CFI, MAX_FRAMES), LOG_WALK_BAD_CFI);
}
END_TEST

START_TEST(a_missing_frame_pointer_above_alloca_is_a_guess) {
    volatile size_t size = 1000;
    grown(size);
    forget_all_but_sp_and_pc();
    assert_whole(ALL_METHODS);
    ck_assert_int_eq(frames[1].trust, LOG_TRUST_SCAN);
}
END_TEST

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

static jmp_buf scheduler;

FRAME static void coroutine(void) {
    capture();
    _longjmp(scheduler, 1);
}

static char *make_coroutine_stack(void) {
    static _Alignas(16) char stack[COROUTINE_BYTES];
    stack_top = (uintptr_t)stack + sizeof stack;
    return stack;
}

START_TEST(a_stack_from_makecontext_is_whole_at_its_entry) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = make_coroutine_stack(), .ss_size = COROUTINE_BYTES};
    makecontext(&context, coroutine, 0);
    if (_setjmp(scheduler) == 0)
        setcontext(&context);
    ck_assert_int_eq(walk(UNWIND_CFI, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_uint_eq(count, 3);
    ck_assert(!frames[2].is_return_address);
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

void add_walk_tests(TCase *tests) {
    tcase_add_test(tests, ten_thousand_frames_equal_those_of_backtrace);
    tcase_add_test(tests, a_walk_is_too_deep_only_when_a_frame_finds_no_room);
    tcase_add_test(tests, running_off_a_cut_copy_is_the_stack_limit);
    tcase_add_test(tests, a_walk_without_a_stack_pointer_has_no_frames);
    tcase_add_test(tests, a_return_address_overwritten_with_zero_is_not_the_root);
    tcase_add_test(tests, the_loaders_entry_point_is_a_root);
    tcase_add_test(tests, a_missing_frame_pointer_is_found_from_the_prologue);
    tcase_add_test(tests, a_missing_frame_pointer_above_alloca_is_a_guess);
    tcase_add_test(tests, a_local_call_in_generated_code_needs_no_guess);
    tcase_add_test(tests, generated_code_that_is_gone_stays_in_its_stacks);
    tcase_add_test(tests, a_stack_from_makecontext_is_whole_at_its_entry);
    tcase_add_test(tests, a_boost_style_coroutine_is_whole);
    tcase_add_test(tests, a_goroutine_is_whole);
    tcase_add_test(tests, a_coroutine_that_returns_to_zero_is_whole);
}
