// Raw system calls. They set no errno, are no cancellation points and cannot be interposed, so
// they are safe in signal context and in hooks, and mean the same to both libcs.
#ifndef CHANNEL_SYS_H
#define CHANNEL_SYS_H

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "channel/own_calls.h"
#include "common/units.h"

// SYS(name, arguments...) returns the result, or a negative errno value.
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...)                                              \
    arch_system_call(OWN_CALL_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), \
                     (long)(f))

static inline pid_t sys_process_id(void) { return (pid_t)SYS(getpid); }
static inline pid_t sys_thread_id(void) { return (pid_t)SYS(gettid); }

// The three things that the kernel counts for a thread. The first two advance by whole ticks.
enum cpu_clock { CPU_USER_AND_SYSTEM = 0, CPU_USER = 1, CPU_EXACT = 2 };

// The kernel's name for a clock of a thread of this process, or of the caller when `tid` is 0.
static inline clockid_t sys_thread_clock(pid_t tid, enum cpu_clock which) {
    enum { PER_THREAD = 4 };
    return (clockid_t)(~(uint32_t)tid << 3 | PER_THREAD | which);
}

// A time as the calls that SYS names take it, whatever size time_t has.
struct sys_timespec {
    long seconds, nanoseconds;
};

// 0 when there is no such clock.
static inline uint64_t sys_clock_ns(clockid_t clock) {
    uint64_t wide[2] = {0, 0};
    if (arch_system_call(ARCH_CLOCK_CALL, clock, (long)wide, 0, 0, 0, 0) != -ENOSYS)
        return wide[0] * SECOND_NS + wide[1];
    struct sys_timespec now = {0, 0}; // a 32-bit system before Linux 5.1
    SYS(clock_gettime, clock, &now);
    return (uint64_t)now.seconds * SECOND_NS + (uint64_t)now.nanoseconds;
}

// The CPU time of all the children that this process has waited for.
static inline uint64_t sys_children_cpu_ns(void) {
    // The kernel's struct rusage, whatever size time_t has. It begins with two struct timeval.
    long usage[18] = {0};
    SYS(getrusage, RUSAGE_CHILDREN, usage);
    return (uint64_t)(usage[0] + usage[2]) * SECOND_NS +
           (uint64_t)(usage[1] + usage[3]) * MICROSECOND_NS;
}

// A duration, of 68 years at most.
static inline struct sys_timespec sys_timespec(uint64_t nanoseconds) {
    uint64_t seconds = arch_divide(nanoseconds, SECOND_NS);
    return (struct sys_timespec){seconds < INT32_MAX ? (long)seconds : INT32_MAX,
                                 (long)(nanoseconds - seconds * SECOND_NS)};
}

static inline void sys_sleep(uint64_t duration_ns) {
    struct sys_timespec duration = sys_timespec(duration_ns);
    SYS(clock_nanosleep, CLOCK_MONOTONIC, 0, &duration);
}

// Sleeps while `*word` is `expected`, for `timeout_ns` at most.
static inline long sys_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns) {
    struct sys_timespec timeout = sys_timespec(timeout_ns);
    return SYS(futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

static inline void sys_wake(_Atomic uint32_t *word) {
    SYS(futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

// For madvise. Since Linux 6.13 a guard page need not cost a mapping of its own.
enum { ADVISE_GUARD_INSTALL = 102 };

// For a call that returns an address, which may look negative.
static inline bool sys_is_error(long result) { return result < 0 && result > -4096; }

// Zeroed memory, or NULL, by no other call than the loader's.
static inline void *sys_map_plainly(size_t bytes) {
    long address = SYS(map, 0, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return sys_is_error(address) ? NULL : (void *)address;
}

// Zeroed memory that costs nothing until it is touched, or NULL.
static inline void *sys_map(size_t bytes) {
    void *memory = sys_map_plainly(bytes);
    if (memory)
        SYS(madvise, memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

// A set of signals as the kernel has it, which is also how a sigset_t begins.
typedef uint64_t __attribute__((may_alias, aligned(4))) signal_set;

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

// All but the two that glibc keeps for cancellation and for setuid, which must always get through.
#define ALL_SIGNALS (~(SIGNAL_BIT(32) | SIGNAL_BIT(33)))

// Returns the mask as it was.
static inline signal_set sys_change_mask(int how, signal_set signals) {
    signal_set before = 0;
    SYS(rt_sigprocmask, how, &signals, &before, sizeof signals);
    return before;
}

// Shows a call to the seccomp filters. No call of ours does anything with such arguments.
static inline void sys_call_in_vain(int number) {
    arch_system_call(number, -1, -1, -1, -1, -1, -1);
}

// From here on, only SYS can make a call.
#pragma GCC poison arch_system_call

#endif
