// The worker's module table, on this process's own modules.
#include <dlfcn.h>
#include <unistd.h>

#include "unit/runner.h"
#include "worker/context.h"
#include "worker/modules.h"

static struct channel channel;

START_TEST(a_module_that_arrives_in_the_midst_of_a_round_is_found) {
    shared = &channel;
    channel.page_bytes = (size_t)getpagesize();
    context_forget_descriptors();
    modules_begin_round();
    ck_assert_ptr_nonnull(modules_find((uintptr_t)modules_find, 0));

    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    uintptr_t address = (uintptr_t)dlsym(library, "ns_initparse");
    ck_assert(library && address);
    modules_note_capture_time(1);
    ck_assert_msg(!modules_find(address, 0), "an older capture is not worth another scan");
    modules_note_capture_time(now_ns());
    ck_assert_ptr_nonnull(modules_find(address, 0));
}
END_TEST

static void add_tests(TCase *tests) {
    tcase_add_test(tests, a_module_that_arrives_in_the_midst_of_a_round_is_found);
}

int main(void) { return run_unit_tests("worker", add_tests); }
