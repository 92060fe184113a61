// One child intercepts its own system calls, as Wine does. Another forbids reading the processor's
// clock, as simulators and sandboxes do. Not every kernel and processor has these.
// expect-frames: main;burn_before_the_traps
// expect-notice: intercept its own system calls
#include "support/burn.h"

#include <sys/prctl.h>

DEFINE_BURN(burn_before_the_traps)

// Lasts for a few ticks, and reads no clock.
static void compute(void) {
    for (long step = 0; step < 40000000; step++)
        USE(step);
}

static void intercept_calls(void) {
    static volatile char is_blocking;
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &is_blocking) == 0 ||
          errno == EINVAL);
    is_blocking = 1;
    compute();
    is_blocking = 0;
}

static void forbid_clock(void) {
    CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0 || errno == EINVAL);
    compute();
}

int main(void) {
    burn_before_the_traps(0.05);
    CHECK(in_child(intercept_calls) == 0);
    CHECK(in_child(forbid_clock) == 0);
    return ok();
}
