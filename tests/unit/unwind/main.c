#include "suites.h"

int main(void) {
    // Only a hang takes this long.
    enum { TIMEOUT_SECONDS = 120 };
    TCase *tests = tcase_create("unwind");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_stepping_tests(tests);
    add_walk_tests(tests);
    add_tables_tests(tests);
    add_expression_tests(tests);
    add_hostile_tests(tests);
    add_code_tests(tests);

    Suite *suite = suite_create("unwind");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
