// Damaged tables and garbage stacks must end the walk and do nothing else. Seeds are fixed.
#include <dwarf.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "image.h"
#include "self.h"
#include "suites.h"

enum { STACK_WORDS = 512, PAGE_BYTES = 4096, MAX_GROWTH_KIB = 16 << 10 };

static size_t below(size_t limit) { return (size_t)random() % limit; }

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// A read past either end faults.
static uintptr_t *guarded_stack(void) {
    char *area = mmap(NULL, 3 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(area + PAGE_BYTES, PAGE_BYTES, PROT_READ | PROT_WRITE), 0);
    return (uintptr_t *)(area + PAGE_BYTES);
}

// Addresses of code, addresses in the stack, and small numbers.
static void fill_with_garbage(uintptr_t *stack, const struct unwind_module *module) {
    for (size_t i = 0; i < STACK_WORDS; i++) {
        uintptr_t choices[] = {module->start + below(module->end - module->start),
                               (uintptr_t)(stack + below(STACK_WORDS + 2)) - 8, below(3),
                               (uintptr_t)stack + below(PAGE_BYTES), -below(16)};
        stack[i] = choices[below(sizeof choices / sizeof *choices)];
    }
}

static void assert_rule_ends_the_walk(const void *instructions, size_t size,
                                      enum log_walk_end expected) {
    long before = peak_kib();
    struct image image = image_create(1, instructions, size);
    uintptr_t *stack = guarded_stack();
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = image.module.bias + image.code + 2;
    size_t count;
    ck_assert_int_eq(image_walk(&image, ALL_METHODS, image.code, stack, STACK_WORDS, &count),
                     expected);
    ck_assert_uint_lt(count, 16);
    ck_assert_int_lt(peak_kib() - before, MAX_GROWTH_KIB);
    image_destroy(&image);
}

START_TEST(a_huge_register_number_allocates_nothing) {
    const uint8_t rule[] = {DW_CFA_undefined, 0xff, 0xff, 0xff, 0x07};
    assert_rule_ends_the_walk(rule, sizeof rule, LOG_WALK_BAD_CFI);
}
END_TEST

START_TEST(a_flood_of_remembered_states_allocates_nothing) {
    static uint8_t rule[100000] = {DW_CFA_undefined, 0xff, 0x01};
    memset(rule + 3, DW_CFA_remember_state, sizeof rule - 3);
    assert_rule_ends_the_walk(rule, sizeof rule, LOG_WALK_BAD_CFI);
}
END_TEST

START_TEST(a_rule_that_makes_no_progress_ends_the_walk) {
    const uint8_t rule[] = {DW_CFA_def_cfa_offset, 0, DW_CFA_offset + 16, 0};
    assert_rule_ends_the_walk(rule, sizeof rule, LOG_WALK_BAD_STACK);
}
END_TEST

START_TEST(a_return_address_that_never_changes_ends_the_walk) {
    const uint8_t rule[] = {DW_CFA_same_value, 16};
    assert_rule_ends_the_walk(rule, sizeof rule, LOG_WALK_BAD_CFI);
}
END_TEST

START_TEST(randomly_damaged_tables_do_no_harm) {
    enum { ROUNDS = 6000, FUNCTIONS = 3 };
    // A frame pointer, a remembered state, and two expressions.
    static const char SOUND[] = "\x41\x0e\x10\x86\x02\x43\x0d\x06\x44\x0a\x0c\x07\x08\x41\x0b\x48"
                                "\x0f\x05\x77\x08\x06\x23\x08\x10\x03\x02\x76\x00";
    uintptr_t *stack = guarded_stack();
    size_t ends[LOG_WALK_NO_REGISTERS + 1] = {0}, heap_bytes = mallinfo2().uordblks;
    long before = peak_kib();
    for (unsigned seed = 1; seed <= ROUNDS; seed++) {
        srandom(seed);
        struct image image = image_create(FUNCTIONS, SOUND, sizeof SOUND - 1);
        for (size_t left = 1 + below(6); left > 0; left--)
            image.bytes[image.header + below(image.code - image.header)] = (uint8_t)random();
        if (seed % 2)
            unwind_tables_pin(image.module.tables, SIZE_MAX);
        fill_with_garbage(stack, &image.module);
        size_t count, address = image.code + below(FUNCTIONS * FUNCTION_BYTES);
        ends[image_walk(&image, seed % 8 ? UNWIND_CFI : ALL_METHODS, address, stack, STACK_WORDS,
                        &count)]++;
        image_destroy(&image);
    }
    ck_assert_uint_eq(ends[LOG_WALK_TOO_DEEP], 0);
    ck_assert(ends[LOG_WALK_NO_CFI] && ends[LOG_WALK_BAD_CFI] && ends[LOG_WALK_BAD_STACK]);
    ck_assert_int_lt(peak_kib() - before, MAX_GROWTH_KIB);
    ck_assert_uint_lt(mallinfo2().uordblks, heap_bytes + (256 << 10));
}
END_TEST

START_TEST(garbage_stacks_over_libc_do_no_harm) {
    enum { ROUNDS = 1500, CAPACITY = 2 * STACK_WORDS };
    static struct unwind_frame frames[CAPACITY];
    struct unwind_space space = self_space(ALL_METHODS);
    const struct unwind_module *libc = self_module((uintptr_t)gnu_get_libc_version());
    uintptr_t *stack = guarded_stack(), registers[ARCH_REGISTER_COUNT];
    size_t too_deep = 0, frame_count = 0;
    for (unsigned seed = 1; seed <= ROUNDS; seed++) {
        srandom(seed);
        fill_with_garbage(stack, libc);
        memcpy(registers, stack, sizeof registers);
        registers[ARCH_PROGRAM_COUNTER] = libc->start + below(libc->end - libc->start);
        registers[ARCH_STACK_POINTER] = (uintptr_t)stack + below(PAGE_BYTES + 16) - 8;
        struct unwind_start start = {
            registers,
            (uint32_t)random() | 1U << ARCH_PROGRAM_COUNTER | 1U << ARCH_STACK_POINTER,
            {{(uintptr_t)stack, (const uint8_t *)stack, PAGE_BYTES, seed % 3 == 0}},
            1};
        space.methods = seed % 8;
        size_t count;
        too_deep += unwind_walk(&space, &start, frames, CAPACITY, &count) == LOG_WALK_TOO_DEEP;
        frame_count += count;
    }
    ck_assert_uint_eq(too_deep, 0);
    ck_assert_uint_gt(frame_count, ROUNDS);
}
END_TEST

void add_hostile_tests(TCase *tests) {
    tcase_add_test(tests, a_huge_register_number_allocates_nothing);
    tcase_add_test(tests, a_flood_of_remembered_states_allocates_nothing);
    tcase_add_test(tests, a_rule_that_makes_no_progress_ends_the_walk);
    tcase_add_test(tests, a_return_address_that_never_changes_ends_the_walk);
    tcase_add_test(tests, randomly_damaged_tables_do_no_harm);
    tcase_add_test(tests, garbage_stacks_over_libc_do_no_harm);
}
