// Stands in front of the real machine.h, to make room for TSan in each file that uses it.
#ifndef TESTS_TSAN_MACHINE_H
#define TESTS_TSAN_MACHINE_H

#define arch_system_call raw_system_call
#include_next "machine.h"
#undef arch_system_call

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

// TSan takes the last round of a thread's destructors for itself, so ours must come sooner.
#undef PTHREAD_DESTRUCTOR_ITERATIONS
#define PTHREAD_DESTRUCTOR_ITERATIONS 3

static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f) {
    // Fresh memory has no history.
    if (number == ARCH_MAP_CALL) {
        int saved_errno = errno;
        void *start = mmap((void *)a, (size_t)b, (int)c, (int)d, (int)e, f);
        long result = start == MAP_FAILED ? -errno : (long)start;
        errno = saved_errno;
        return result;
    }

    // A stop waits for threads that are in the midst of a sample, but not for ever. TSan makes
    // them about this much slower.
    enum { SLOWDOWN = 10 };
    for (int i = 1; number == SYS_clock_nanosleep && i < SLOWDOWN; i++)
        raw_system_call(number, a, b, c, d, e, f);
    long result = raw_system_call(number, a, b, c, d, e, f);

    // TSan holds a signal back until the next atomic operation. One that came before this call
    // must not be handled in the midst of what the new mask protects.
    static const int word;
    if (number == SYS_rt_sigprocmask)
        (void)__atomic_load_n((const volatile int *)&word, __ATOMIC_RELAXED);
    return result;
}

#endif
