#ifndef TESTS_UNWIND_SUITES_H
#define TESTS_UNWIND_SUITES_H

#include <check.h>

void add_stepping_tests(TCase *tests);
void add_walk_tests(TCase *tests);
void add_tables_tests(TCase *tests);
void add_expression_tests(TCase *tests);
void add_hostile_tests(TCase *tests);
void add_code_tests(TCase *tests);

#endif
