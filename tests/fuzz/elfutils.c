#include "fuzz/elfutils.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/hash.h"
#include "fuzz/support.h"
#include "machine.h"

enum { MOST_FRAMES = 16, MOST_DESCRIPTORS = 16 };

// A second of CPU time in one call is a hang. A whole input takes about a millisecond.
enum { TICK_US = 50000, TICKS_OF_A_HANG = 20 };

// The fuzzer counts each branch of ours here, but for those of this file.
extern const uint8_t first_counter[] __asm__("__start___sancov_cntrs");
extern const uint8_t end_of_counters[] __asm__("__stop___sancov_cntrs");

static sigjmp_buf way_out;
static bool is_working, has_abandoned_work;
static unsigned ticks_without_us;
static struct sigaction earlier_actions[NSIG];

// A huge request fails. That is an error for them, and ends the program if it is one of ours.
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

const char *__asan_default_suppressions(void) {
    return "interceptor_via_lib:libdw.so\ninterceptor_via_lib:libelf.so\n";
}

const char *__lsan_default_suppressions(void) { return "leak:libdw.so\nleak:libelf.so\n"; }

int __lsan_is_turned_off(void) { return has_abandoned_work; }

static bool is_theirs(const void *code) {
    Dl_info place;
    return dladdr(code, &place) &&
           (strstr(place.dli_fname, "/libdw.so") || strstr(place.dli_fname, "/libelf.so"));
}

// They are given no callbacks, so any frame of theirs is further in than all of ours.
static void leave_if_inside_them(void) {
    void *frames[MOST_FRAMES];
    int count = is_working ? backtrace(frames, MOST_FRAMES) : 0;
    for (int i = 0; i < count; i++) {
        if (!is_theirs(frames[i]))
            continue;
        fputs("ignored a fault or a hang inside elfutils:\n", stderr);
        backtrace_symbols_fd(frames + i, count - i, STDERR_FILENO);
        siglongjmp(way_out, 1);
    }
}

static void handle_fault(int number, siginfo_t *info, void *context) {
    leave_if_inside_them();
    sigaction(number, &earlier_actions[number], NULL);
    if (earlier_actions[number].sa_flags & SA_SIGINFO)
        earlier_actions[number].sa_sigaction(number, info, context);
}

// An endless loop of ours may spend most of its time in their code too, but it moves the counters.
// The jump must not leave a function of libc's, which may hold a lock.
static void handle_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    static uint64_t last_hash;
    uint64_t hash = 0;
    for (const uint8_t *counter = first_counter; counter != end_of_counters; counter++)
        hash = hash_number(hash, *counter);
    ticks_without_us = hash == last_hash ? ticks_without_us + 1 : 0;
    last_hash = hash;
    uintptr_t registers[ARCH_REGISTER_COUNT];
    arch_registers_of(context, registers);
    if (ticks_without_us >= TICKS_OF_A_HANG && is_theirs((void *)registers[ARCH_PROGRAM_COUNTER]))
        leave_if_inside_them();
}

static void set_ticks(suseconds_t period_us) {
    ticks_without_us = 0;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL);
}

// libdw exits through this function when it has no memory.
void error(int status, int number, const char *format, ...) {
    (void)status, (void)number, (void)format;
    leave_if_inside_them();
    abort();
}

// libdw looks for split and shared files by itself. Of our own files in memory it gets the paths.
int open_for_them(const char *path, int flags, mode_t mode) __asm__("open");
int open_for_them(const char *path, int flags, mode_t mode) {
    int end = 0;
    sscanf(path, "/proc/self/fd/%*3[0-9]%n", &end);
    if (!is_working || (end == strlen("/proc/self/fd/100") && !path[end]))
        return openat(AT_FDCWD, path, flags, mode);
    errno = ENOENT;
    return -1;
}

// libFuzzer installs its own handlers only just before the first input.
static void install_handlers(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        FUZZ_REQUIRE(sigaction(faults[i], &action, &earlier_actions[faults[i]]) == 0);
    action = (struct sigaction){.sa_sigaction = handle_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    FUZZ_REQUIRE(sigaction(SIGVTALRM, &action, NULL) == 0);
    backtrace(&(void *){NULL}, 1); // the first call loads a library
}

static int first_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

// A bit for each of those from `first` on.
static unsigned open_descriptors(int first) {
    unsigned bits = 0;
    for (int i = 0; i < MOST_DESCRIPTORS; i++)
        bits |= fcntl(first + i, F_GETFD) < 0 ? 0 : 1U << i;
    return bits;
}

void fuzz_with_elfutils(void (*work)(void)) {
    install_handlers();
    int first = first_free_descriptor();
    unsigned earlier = open_descriptors(first);
    is_working = true;
    set_ticks(TICK_US);
    if (sigsetjmp(way_out, true) == 0) {
        work();
    } else {
        has_abandoned_work = true;
        for (int i = 0; i < MOST_DESCRIPTORS; i++)
            if (!(earlier >> i & 1))
                close(first + i);
    }
    set_ticks(0);
    is_working = false;
    FUZZ_REQUIRE(open_descriptors(first) == earlier);
}
