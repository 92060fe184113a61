#include <stdio.h>
#include <string.h>

#include "recorder/jit/symbols.h"
#include "suites.h"

static void count_name(void *counts, unsigned layer, uintptr_t start, uintptr_t size,
                       const char *name, size_t name_bytes) {
    (void)start, (void)size, (void)name, (void)name_bytes;
    ck_assert_uint_lt(layer, JIT_MAX_LAYERS);
    ((unsigned *)counts)[layer]++;
}

START_TEST(code_that_is_replaced_without_end_never_gets_the_name_of_other_code) {
    enum { CODE = 0x10000, BEYOND = 10 };
    static unsigned names_in_layer[JIT_MAX_LAYERS];
    struct jit_symbols symbols = {.log_name = count_name, .context = names_in_layer};
    size_t unnamed = 0;
    for (unsigned i = 0; i < JIT_MAX_LAYERS + BEYOND; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", i);
        jit_symbols_add(&symbols, &(struct jit_function){CODE, 64, name, strlen(name), NULL, 0});
        unsigned names = names_in_layer[jit_symbols_use(&symbols, CODE)];
        ck_assert_uint_le(names, 1);
        unnamed += names == 0;
    }
    ck_assert_uint_eq(unnamed, BEYOND + 1);
    ck_assert_uint_eq(symbols.dropped_count, unnamed);
    jit_symbols_deinit(&symbols);
}
END_TEST

void add_jit_symbol_tests(TCase *tests) {
    tcase_add_test(tests, code_that_is_replaced_without_end_never_gets_the_name_of_other_code);
}
