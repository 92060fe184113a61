#include "suites.h"

int main(void) {
    // Only a hang takes this long.
    enum { TIMEOUT_SECONDS = 120 };
    TCase *tests = tcase_create("recording");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_ring_tests(tests);
    add_pool_tests(tests);
    add_capture_tests(tests);
    add_weights_tests(tests);
    add_setting_values_tests(tests);
    add_settings_tests(tests);
    add_seccomp_filter_tests(tests);
    add_intern_table_tests(tests);
    add_log_path_tests(tests);

    Suite *suite = suite_create("recording");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
