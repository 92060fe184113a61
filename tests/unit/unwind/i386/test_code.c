// Each oddity of oddities.S, compared with the truth at every instruction.
#include "../x86/exact.h"

const struct bytes INDIRECT_CALL = BYTES("\xff\xd0");

void bare_with_thunk(void), bare_signal_return(void), bare_informed_signal_return(void);

WITHOUT_TABLES(a_call_of_a_thunk_is_no_call, bare_with_thunk, JUST_ENTERED)
WITHOUT_TABLES(a_call_of_the_next_instruction_is_a_push, bare_with_call_of_next, JUST_ENTERED)

EXACT(tables_that_point_below_the_stack_give_a_guess, describes_too_many_pops, ANY_METHOD,
      LOG_TRUST_SCAN)

EXACT(the_code_outranks_tables_that_would_skip_a_frame, above_too_few_pops, ANY_METHOD,
      LOG_TRUST_JUST_ENTERED)

START_TEST(both_signal_trampolines_are_known_by_their_code) {
    interrupt_through(_i ? bare_informed_signal_return : bare_signal_return, _i ? SA_SIGINFO : 0);
    assert_exact(bare_with_thunk, (struct step_options){ALL_METHODS, SIGUSR2},
                 LOG_TRUST_JUST_ENTERED);
}
END_TEST

void add_code_tests(TCase *tests) {
    tcase_add_test(tests, a_call_of_a_thunk_is_no_call);
    tcase_add_test(tests, a_call_of_the_next_instruction_is_a_push);
    tcase_add_test(tests, tables_that_point_below_the_stack_give_a_guess);
    tcase_add_test(tests, the_code_outranks_tables_that_would_skip_a_frame);
    tcase_add_loop_test(tests, both_signal_trampolines_are_known_by_their_code, 0, 2);
}
