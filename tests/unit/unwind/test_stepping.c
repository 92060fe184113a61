// Each oddity of oddities.S, and each kind of signal frame, compared with the truth at every
// instruction.
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "self.h"
#include "stepper.h"
#include "suites.h"

void bare_signal_return(void), forgets_to_describe_a_push(void), framed_above_bare_leaf(void),
    framed_above_realigned_stack(void);

// `trust` is that of the least trusted frame at any instruction.
static void assert_exact(void (*function)(void), struct step_options options, int trust) {
    struct step_report report = step_through(function, options);
    ck_assert_uint_eq(report.exact, report.total);
    ck_assert_uint_gt(report.by_trust[trust], 0);
    for (int lower = trust + 1; lower <= LOG_TRUST_SCAN; lower++)
        ck_assert_uint_eq(report.by_trust[lower], 0);
}

static const struct step_options TABLES_ALONE = {UNWIND_CFI, 0}, ANY_METHOD = {ALL_METHODS, 0};

#define EXACT(name, function, options, trust)   \
    START_TEST(name) {                          \
        void function(void);                    \
        assert_exact(function, options, trust); \
    }                                           \
    END_TEST
#define BY_TABLES(name, function) EXACT(name, function, TABLES_ALONE, LOG_TRUST_CFI)
#define WITHOUT_TABLES(name, function, trust) EXACT(name, function, ANY_METHOD, LOG_TRUST_##trust)

BY_TABLES(rbx_is_kept_when_untouched_and_restored_when_saved, frame_based_on_rbx)
BY_TABLES(a_remembered_state_applies_after_an_epilogue, code_after_an_epilogue)
BY_TABLES(a_frame_may_be_larger_than_64_kib, large_frame)
BY_TABLES(the_return_address_may_be_in_a_register, return_address_in_a_register)
BY_TABLES(the_cfa_may_be_loaded_from_the_frame, stack_pointer_kept_in_the_frame)
BY_TABLES(the_cfa_may_be_loaded_from_the_red_zone, stack_pointer_kept_in_the_red_zone)
BY_TABLES(gccs_stale_rule_in_a_realigned_epilogue_skips_no_frame, framed_above_realigned_stack)
BY_TABLES(a_call_may_be_the_last_instruction, ends_in_a_call)
BY_TABLES(exception_data_is_stepped_over, with_exception_data)
BY_TABLES(rules_for_vector_registers_are_ignored, saves_vector_registers)
WITHOUT_TABLES(a_leaf_without_a_frame_keeps_its_caller, framed_above_bare_leaf, JUST_ENTERED)
WITHOUT_TABLES(a_python_trampoline_needs_no_guess, framed_above_bare_trampoline, JUST_ENTERED)
WITHOUT_TABLES(a_lazy_stub_without_tables_needs_no_guess, framed_above_bare_stub, JUST_ENTERED)
WITHOUT_TABLES(frame_pointers_serve_from_prologue_to_epilogue, framed_above_bare_with_frame_pointer,
               FRAME_POINTER)
WITHOUT_TABLES(a_stale_return_address_is_passed_over, framed_above_stale_return_address, SCAN)

START_TEST(code_that_cannot_be_followed_is_scanned) {
    void framed_above_computed_jump(void);
    assert_exact(framed_above_computed_jump, (struct step_options){UNWIND_CFI | UNWIND_SCAN, 0},
                 LOG_TRUST_SCAN);
}
END_TEST

START_TEST(wrong_tables_give_a_guess_and_no_wrong_frame) {
    assert_exact(forgets_to_describe_a_push, ANY_METHOD, LOG_TRUST_SCAN);
    struct step_report report = step_through(forgets_to_describe_a_push, TABLES_ALONE);
    ck_assert_uint_gt(report.cut_short, 0);
    ck_assert_uint_eq(report.exact + report.cut_short, report.total);
}
END_TEST

START_TEST(tables_alone_stop_where_there_are_none) {
    struct step_report report = step_through(framed_above_bare_leaf, TABLES_ALONE);
    ck_assert_uint_eq(report.cut_short, 8);
    ck_assert_uint_eq(report.exact + report.cut_short, report.total);
}
END_TEST

static void read_the_clock(void) {
    struct timespec now;
    // A step takes so long that a precise clock would be updated, and read again, for ever.
    clock_getres(CLOCK_MONOTONIC, &now);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
}

START_TEST(the_vdso_has_tables) { assert_exact(read_the_clock, TABLES_ALONE, LOG_TRUST_CFI); }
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
    handle(SIGUSR2, 0);
    assert_exact(send_nested_signals, TABLES_ALONE, LOG_TRUST_CFI);
}
END_TEST

START_TEST(a_handler_on_an_alternate_stack_leads_back_to_the_first) {
    static char stack[64 << 10];
    ck_assert_int_eq(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL), 0);
    handle(SIGUSR1, SA_ONSTACK);
    handle(SIGUSR2, SA_ONSTACK);
    assert_exact(send_nested_signals, TABLES_ALONE, LOG_TRUST_CFI);
}
END_TEST

START_TEST(an_interrupted_frame_is_looked_up_at_its_own_address) {
    handle(SIGUSR2, 0);
    assert_exact(framed_above_realigned_stack, (struct step_options){UNWIND_CFI, SIGUSR2},
                 LOG_TRUST_CFI);
}
END_TEST

START_TEST(a_signal_trampoline_without_tables_is_known_by_its_code) {
    enum { HAS_RESTORER = 0x04000000 };
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {on_signal, HAS_RESTORER, bare_signal_return, 0};
    ck_assert_int_eq(syscall(SYS_rt_sigaction, SIGUSR2, &action, NULL, sizeof action.mask), 0);
    assert_exact(framed_above_realigned_stack, (struct step_options){ALL_METHODS, SIGUSR2},
                 LOG_TRUST_JUST_ENTERED);
}
END_TEST

void add_stepping_tests(TCase *tests) {
    tcase_add_test(tests, rbx_is_kept_when_untouched_and_restored_when_saved);
    tcase_add_test(tests, a_remembered_state_applies_after_an_epilogue);
    tcase_add_test(tests, a_frame_may_be_larger_than_64_kib);
    tcase_add_test(tests, the_return_address_may_be_in_a_register);
    tcase_add_test(tests, the_cfa_may_be_loaded_from_the_frame);
    tcase_add_test(tests, the_cfa_may_be_loaded_from_the_red_zone);
    tcase_add_test(tests, gccs_stale_rule_in_a_realigned_epilogue_skips_no_frame);
    tcase_add_test(tests, a_call_may_be_the_last_instruction);
    tcase_add_test(tests, exception_data_is_stepped_over);
    tcase_add_test(tests, rules_for_vector_registers_are_ignored);
    tcase_add_test(tests, a_leaf_without_a_frame_keeps_its_caller);
    tcase_add_test(tests, a_python_trampoline_needs_no_guess);
    tcase_add_test(tests, a_lazy_stub_without_tables_needs_no_guess);
    tcase_add_test(tests, frame_pointers_serve_from_prologue_to_epilogue);
    tcase_add_test(tests, a_stale_return_address_is_passed_over);
    tcase_add_test(tests, code_that_cannot_be_followed_is_scanned);
    tcase_add_test(tests, wrong_tables_give_a_guess_and_no_wrong_frame);
    tcase_add_test(tests, tables_alone_stop_where_there_are_none);
    tcase_add_test(tests, the_vdso_has_tables);
    tcase_add_test(tests, nested_handlers_lead_back_to_the_interrupted_code);
    tcase_add_test(tests, a_handler_on_an_alternate_stack_leads_back_to_the_first);
    tcase_add_test(tests, an_interrupted_frame_is_looked_up_at_its_own_address);
    tcase_add_test(tests, a_signal_trampoline_without_tables_is_known_by_its_code);
}
