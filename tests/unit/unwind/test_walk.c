// Where walks end and why, on this program's own stacks.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "capture.h"
#include "suites.h"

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
    assert_whole(TABLES);
    ck_assert_uint_gt(count, 10000);
    ck_assert(!frames[0].is_return_address && frames[1].is_return_address);
}
END_TEST

START_TEST(a_walk_is_too_deep_only_when_a_frame_finds_no_room) {
    recurse(10);
    assert_whole(ALL_METHODS);
    size_t needed = count;
    ck_assert_int_eq(walk(ALL_METHODS, needed), LOG_WALK_WHOLE);
    for (size_t capacity = 0; capacity < needed; capacity++) {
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
    walk(TABLES, MAX_FRAMES);
    uintptr_t *word = (uintptr_t *)(start.segments[0].bytes +
                                    (frames[3].stack_pointer - start.segments[0].address));
    while (arch_code_address(*--word) != frames[3].address)
        continue;
    *word = 0;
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
    walk(TABLES, MAX_FRAMES);
    registers[ARCH_PROGRAM_COUNTER] = frames[1].address | ((uintptr_t)capture & ARCH_MODE_BIT);
    registers[ARCH_STACK_POINTER] = frames[1].stack_pointer;
    start.known_registers = 1U << ARCH_PROGRAM_COUNTER | 1U << ARCH_STACK_POINTER;
    memmove(truth, truth + 1, --true_count * sizeof *truth);
}

START_TEST(a_missing_frame_pointer_is_found_from_the_prologue) {
    recurse(12); // leaves return addresses where the variables of `framed` will be
    framed();
    forget_all_but_sp_and_pc();
    assert_whole(ALL_METHODS);
    // On ARM, the tables or the epilogue may do without the frame pointer.
    if (ARCH_HAS_LINK_REGISTER && frames[1].trust < LOG_TRUST_FRAME_POINTER)
        return;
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

static void capture_in_handler(int number) {
    capture();
    KEEP(number);
}

FRAME static void be_interrupted(void) {
    raise(SIGUSR1);
    KEEP(0);
}

static bool has_frame_in(void (*function)(void)) {
    for (size_t i = 0; i < count; i++) {
        if (frames[i].address - arch_code_address((uintptr_t)function) < 32)
            return true;
    }
    return false;
}

// The kernel has a layout for handlers with SA_SIGINFO and, on 32-bit systems, one for the others.
START_TEST(each_kind_of_signal_frame_leads_to_the_interrupted_code) {
    struct sigaction action = {.sa_handler = capture_in_handler, .sa_flags = _i ? SA_SIGINFO : 0};
    sigaction(SIGUSR1, &action, NULL);
    be_interrupted();
    ck_assert_int_eq(walk(TABLES, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert(frames[1].is_return_address && !frames[2].is_return_address);
    ck_assert(!frames[3].is_return_address && frames[4].is_return_address);
    ck_assert(has_frame_in(be_interrupted));
}
END_TEST

static void *capture_in_thread(void *unused) {
    capture();
    KEEP(unused);
    return NULL;
}

START_TEST(a_thread_is_whole_where_it_began) {
    enum { STACK_BYTES = 1 << 20 };
    pthread_attr_t attributes;
    pthread_t thread;
    static _Alignas(64) char stack[STACK_BYTES];
    stack_top = (uintptr_t)stack + sizeof stack;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    ck_assert_int_eq(pthread_create(&thread, &attributes, capture_in_thread, NULL), 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(walk(TABLES, MAX_FRAMES), LOG_WALK_WHOLE);
    ck_assert_uint_ge(count, 4);
}
END_TEST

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

void add_walk_tests(TCase *tests) {
    tcase_add_test(tests, ten_thousand_frames_equal_those_of_backtrace);
    tcase_add_test(tests, a_walk_is_too_deep_only_when_a_frame_finds_no_room);
    tcase_add_test(tests, running_off_a_cut_copy_is_the_stack_limit);
    tcase_add_test(tests, a_walk_without_a_stack_pointer_has_no_frames);
    tcase_add_test(tests, a_return_address_overwritten_with_zero_is_not_the_root);
    tcase_add_test(tests, the_loaders_entry_point_is_a_root);
    tcase_add_test(tests, a_missing_frame_pointer_is_found_from_the_prologue);
    tcase_add_test(tests, a_missing_frame_pointer_above_alloca_is_a_guess);
    tcase_add_loop_test(tests, each_kind_of_signal_frame_leads_to_the_interrupted_code, 0, 2);
    tcase_add_test(tests, a_thread_is_whole_where_it_began);
    tcase_add_test(tests, a_stack_from_makecontext_is_whole_at_its_entry);
}
