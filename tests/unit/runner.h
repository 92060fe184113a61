// The main function of every unit-test program.
#ifndef TESTS_UNIT_RUNNER_H
#define TESTS_UNIT_RUNNER_H

#include <check.h>

// Runs the tests that `add_tests` adds, each in a process of its own. Returns the exit status.
static inline int run_unit_tests(const char *name, void (*add_tests)(TCase *tests)) {
    enum { HANG_SECONDS = 120 };
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, HANG_SECONDS);
    add_tests(tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}

#endif
