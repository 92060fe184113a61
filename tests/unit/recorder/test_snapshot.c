#include <string.h>

#include "common/runtimes/base/snapshot.h"
#include "suites.h"

static size_t read_own(void *context, void *to, uintptr_t from, size_t bytes) {
    (void)context;
    memcpy(to, (const void *)from, bytes);
    return bytes;
}

START_TEST(a_reader_that_goes_round_in_circles_is_stopped_until_the_next_snapshot) {
    enum { ENDLESS = 1 << 20 };
    static struct snapshot snapshot;
    static uintptr_t link = (uintptr_t)&link;
    const struct snapshot_source source = {.memory = {read_own, NULL}};
    snapshot_take(&snapshot, source);
    size_t steps = 0;
    for (uintptr_t at = link; at && steps < ENDLESS; steps++)
        at = snapshot_word(&snapshot, at);
    ck_assert_uint_lt(steps, ENDLESS);
    snapshot_take(&snapshot, source);
    ck_assert_uint_eq(snapshot_word(&snapshot, link), link);
}
END_TEST

void add_snapshot_tests(TCase *tests) {
    tcase_add_test(tests, a_reader_that_goes_round_in_circles_is_stopped_until_the_next_snapshot);
}
