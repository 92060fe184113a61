#ifndef TESTS_UNWIND_SUITES_H
#define TESTS_UNWIND_SUITES_H

#include <check.h>

void add_walk_tests(TCase *tests);
void add_tables_tests(TCase *tests);
void add_ehabi_tests(TCase *tests);
void add_expression_tests(TCase *tests);
void add_hostile_tests(TCase *tests);

// These come from the folders of the family and of the architecture.
void add_family_tests(TCase *tests);
void add_code_tests(TCase *tests);

// Machine code, or any other literal that may hold zeros.
struct bytes {
    const char *text;
    size_t size;
};
#define BYTES(literal) \
    { literal, sizeof(literal) - 1 }

// The architecture's call through a register.
extern const struct bytes INDIRECT_CALL;

#endif
