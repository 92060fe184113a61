#include "suites.h"
#include "unit/runner.h"

static void add_tests(TCase *tests) {
    add_walk_tests(tests);
    add_tables_tests(tests);
    add_ehabi_tests(tests);
    add_expression_tests(tests);
    add_hostile_tests(tests);
    add_family_tests(tests);
    add_code_tests(tests);
}

int main(void) { return run_unit_tests("unwind", add_tests); }
