#include <string.h>

#include "common/runtimes/python/reader.h"
#include "suites.h"

static size_t read_and_count(void *total_bytes, void *to, uintptr_t from, size_t bytes) {
    *(size_t *)total_bytes += bytes;
    memcpy(to, (const void *)from, bytes);
    return bytes;
}

START_TEST(a_deep_stack_in_a_huge_function_leaves_some_lines_to_the_next_read) {
    enum { TABLE_BYTES = 200000, FRAMES = 200, LAST = TABLE_BYTES / 2 - 1, MOST_BYTES = 20 << 20 };
    static uint8_t table[TABLE_BYTES];
    static struct snapshot snapshot;
    static struct python_memo memo;
    memset(table, 1, sizeof table); // in Python 3.10: a new line for each byte of code
    const struct python_layout layout = {.minor = 10};
    const struct python_code code = {.line_table = (uintptr_t)table,
                                     .line_table_bytes = TABLE_BYTES};
    size_t read_bytes = 0;
    snapshot_take(&snapshot, (struct snapshot_source){.memory = {read_and_count, &read_bytes}});
    const struct python_reader fresh = {.layout = &layout, .memo = &memo, .snapshot = &snapshot};

    struct python_reader reader = fresh;
    uint32_t offset = LAST, line;
    while ((line = python_line_of(&reader, &code, offset)) != 0 && offset > LAST - FRAMES) {
        ck_assert_uint_eq(line, offset + 1);
        offset--;
    }
    ck_assert_uint_lt(read_bytes, MOST_BYTES);
    ck_assert_uint_lt(offset, LAST);
    ck_assert_uint_eq(python_line_of(&reader, &code, offset + 1), offset + 2); // it is remembered

    reader = fresh;
    ck_assert_uint_eq(python_line_of(&reader, &code, offset), offset + 1);
}
END_TEST

void add_python_line_tests(TCase *tests) {
    tcase_add_test(tests, a_deep_stack_in_a_huge_function_leaves_some_lines_to_the_next_read);
}
