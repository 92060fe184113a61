// Go's tables in a loaded image.
#include <string.h>
#include <sys/param.h>

#include "suites.h"
#include "unwind/go/go_rules.h"

enum { BIAS = 0x100000, ZEROS = 0x1000 };

// Zeros follow it without end, and pass for any number of empty functions.
static struct {
    char mark[16];
    uint64_t header[2], module[48];
} image = {"\xff Go buildinf:", {0x08010000fffffff1}, {0}};

static size_t read_image(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    size_t offset = from - BIAS;
    memset(to, 0, bytes);
    if (offset < sizeof image)
        memcpy(to, (const char *)&image + offset, MIN(bytes, sizeof image - offset));
    return bytes;
}

static bool finds_tables(struct go_module *module, uint64_t relocation, uint64_t function_count) {
    const uint64_t header = relocation + sizeof image.mark, zeros = relocation + ZEROS;
    const uint64_t words[48] = {header,
                                header + sizeof image.header,
                                1,
                                1,
                                [13] = zeros,
                                8 * function_count + 8,
                                [17] = function_count + 1};
    memcpy(image.module, words, sizeof words);
    image.header[1] = function_count;
    ElfW(Phdr) data = {.p_type = PT_LOAD, .p_flags = PF_W, .p_filesz = sizeof image};
    struct layout layout = {.segments = &data,
                            .segment_count = 1,
                            .memory = {read_image, NULL},
                            .bias = BIAS,
                            .is_attached = true};
    return go_module_tables(module, &layout) != NULL;
}

START_TEST(go_tables_are_found_once_the_loader_has_relocated_them) {
    struct go_module module = {0};
    ck_assert(!finds_tables(&module, 0, 10));
    ck_assert(finds_tables(&module, BIAS, 10));
}
END_TEST

START_TEST(go_tables_with_more_functions_than_any_program_are_refused) {
    ck_assert(finds_tables(&(struct go_module){0}, BIAS, 2000000));
    ck_assert(!finds_tables(&(struct go_module){0}, BIAS, INT32_MAX));
}
END_TEST

static size_t read_own(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    memcpy(to, (const void *)from, bytes);
    return bytes;
}

// The signal handler enters it as if the faulting instruction were a return address.
START_TEST(the_caller_of_the_first_step_of_a_go_panic_is_interrupted) {
    static const char NAME[] = "runtime.sigpanic0";
    static const uint8_t NO_FRAME[] = {0, 2, 16, 0};
    static const uint32_t FUNCTIONS[14] = {0, 16, 16, [8] = 1};
    const struct go_tables tables = {.memory = {read_own, NULL},
                                     .names = {(uintptr_t)NAME, sizeof NAME},
                                     .values = {(uintptr_t)NO_FRAME, sizeof NO_FRAME},
                                     .functions = {(uintptr_t)FUNCTIONS, sizeof FUNCTIONS},
                                     .function_count = 1,
                                     .instruction_bytes = 1};
    struct rule rule;
    ck_assert_int_eq(go_compile_rule(&tables, 0, false, &rule), ENTRY_FOUND);
    ck_assert(rule.kind == RULE_GO && rule.go.move == GO_INTERRUPTED);
}
END_TEST

void add_go_table_tests(TCase *tests) {
    tcase_add_test(tests, the_caller_of_the_first_step_of_a_go_panic_is_interrupted);
    tcase_add_test(tests, go_tables_are_found_once_the_loader_has_relocated_them);
    tcase_add_test(tests, go_tables_with_more_functions_than_any_program_are_refused);
}
