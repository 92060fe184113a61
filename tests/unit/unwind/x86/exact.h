// Tests in which every instruction of a function must have its true stack.
#ifndef TESTS_UNWIND_X86_EXACT_H
#define TESTS_UNWIND_X86_EXACT_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../self.h"
#include "../stepper.h"
#include "../suites.h"

// `trust` is that of the least trusted frame at any instruction.
static inline void assert_exact(void (*function)(void), struct step_options options, int trust) {
    struct step_report report = step_through(function, options);
    ck_assert_uint_eq(report.exact, report.total);
    ck_assert_uint_gt(report.by_trust[trust], 0);
    for (int lower = trust + 1; lower <= LOG_TRUST_SCAN; lower++)
        ck_assert_uint_eq(report.by_trust[lower], 0);
}

static const struct step_options TABLES_ALONE = {UNWIND_CFI, 0}, ANY_METHOD = {ALL_METHODS, 0};

static inline void ignore_signal(int number) { (void)number; }

// Gives SIGUSR2 a handler that returns to `restorer`.
static inline void interrupt_through(void (*restorer)(void), unsigned long flags) {
    enum { HAS_RESTORER = 0x04000000 };
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {ignore_signal, flags | HAS_RESTORER, restorer, 0};
    ck_assert_int_eq(syscall(SYS_rt_sigaction, SIGUSR2, &action, NULL, sizeof action.mask), 0);
}

#define EXACT(name, function, options, trust)   \
    START_TEST(name) {                          \
        void function(void);                    \
        assert_exact(function, options, trust); \
    }                                           \
    END_TEST
#define BY_TABLES(name, function) EXACT(name, function, TABLES_ALONE, LOG_TRUST_CFI)
#define WITHOUT_TABLES(name, function, trust) EXACT(name, function, ANY_METHOD, LOG_TRUST_##trust)

#endif
