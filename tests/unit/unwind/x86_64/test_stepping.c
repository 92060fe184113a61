// Each oddity of oddities.S, compared with the truth at every
// instruction.
#include "../x86/exact.h"
#include "suites.h"

void bare_signal_return(void), forgets_to_describe_a_push(void), framed_above_bare_leaf(void),
    framed_above_realigned_stack(void);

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
WITHOUT_TABLES(a_stale_return_address_is_passed_over, framed_above_stale_return_address,
               JUST_ENTERED)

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

START_TEST(an_interrupted_frame_is_looked_up_at_its_own_address) {
    signal(SIGUSR2, ignore_signal);
    assert_exact(framed_above_realigned_stack, (struct step_options){UNWIND_CFI, SIGUSR2},
                 LOG_TRUST_CFI);
}
END_TEST

START_TEST(a_signal_trampoline_without_tables_is_known_by_its_code) {
    interrupt_through(bare_signal_return, 0);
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
    tcase_add_test(tests, an_interrupted_frame_is_looked_up_at_its_own_address);
    tcase_add_test(tests, a_signal_trampoline_without_tables_is_known_by_its_code);
}
