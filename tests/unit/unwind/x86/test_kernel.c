// The vDSO and signal frames, compared with the truth at every instruction.
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "exact.h"

// On i386, the thunk that every program takes from crti.o has no tables.
static void assert_exact_by_tables(void (*function)(void)) {
    bool has_thunks = sizeof(uintptr_t) == 4;
    assert_exact(function, has_thunks ? ANY_METHOD : TABLES_ALONE,
                 has_thunks ? LOG_TRUST_JUST_ENTERED : LOG_TRUST_CFI);
}

static void read_the_clock(void) {
    struct timespec now;
    // A step takes so long that a precise clock would be updated, and read again, for ever.
    clock_getres(CLOCK_MONOTONIC, &now);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
}

START_TEST(the_vdso_has_tables) { assert_exact_by_tables(read_the_clock); }
END_TEST

static void on_signal(int number) {
    if (number == SIGUSR1)
        kill(getpid(), SIGUSR2);
}

static void send_nested_signals(void) {
    kill(getpid(), SIGUSR1);
    __asm__ volatile("");
}

static void handle(int number, int flags) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
    ck_assert_int_eq(sigaction(number, &action, NULL), 0);
}

START_TEST(nested_handlers_lead_back_to_the_interrupted_code) {
    handle(SIGUSR1, 0);
    handle(SIGUSR2, SA_SIGINFO);
    assert_exact_by_tables(send_nested_signals);
}
END_TEST

START_TEST(a_handler_on_an_alternate_stack_leads_back_to_the_first) {
    static char stack[64 << 10];
    ck_assert_int_eq(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL), 0);
    handle(SIGUSR1, SA_ONSTACK);
    handle(SIGUSR2, SA_ONSTACK);
    assert_exact_by_tables(send_nested_signals);
}
END_TEST

void add_family_tests(TCase *tests) {
    tcase_add_test(tests, the_vdso_has_tables);
    tcase_add_test(tests, nested_handlers_lead_back_to_the_interrupted_code);
    tcase_add_test(tests, a_handler_on_an_alternate_stack_leads_back_to_the_first);
}
