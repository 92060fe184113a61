#ifndef TESTS_UNIT_RECORDER_SUITES_H
#define TESTS_UNIT_RECORDER_SUITES_H

#include "unit/runner.h"
#include "unit/seeded.h"

void add_jit_symbol_tests(TCase *tests);
void add_module_tests(TCase *tests);
void add_phase_tests(TCase *tests);
void add_python_line_tests(TCase *tests);
void add_snapshot_tests(TCase *tests);
void add_thinning_tests(TCase *tests);

#endif
