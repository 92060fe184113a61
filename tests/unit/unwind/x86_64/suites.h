#ifndef TESTS_UNWIND_X86_64_SUITES_H
#define TESTS_UNWIND_X86_64_SUITES_H

#include "../suites.h"

void add_stepping_tests(TCase *tests);
void add_runtime_tests(TCase *tests);
void add_go_table_tests(TCase *tests);

#endif
