// What only aarch64 has.
#include "../capture.h"
#include "../suites.h"

const struct bytes INDIRECT_CALL = BYTES("\x60\0\x3f\xd6");

// Their tables have DW_CFA_AARCH64_negate_ra_state, and those for the second key the letter B.
#define SIGNING(name, protection, callee)                                                       \
    __attribute__((noinline, target("branch-protection=" protection))) static void name(void) { \
        callee();                                                                               \
        KEEP(0);                                                                                \
    }
SIGNING(signed_with_key_a, "standard", capture)
SIGNING(signed_with_key_b, "pac-ret+b-key", signed_with_key_a)

START_TEST(signed_return_addresses_come_out_plain) {
    signed_with_key_b();
    assert_whole(UNWIND_CFI);
    assert_whole(UNWIND_FRAME_POINTER | UNWIND_SCAN);
}
END_TEST

void add_code_tests(TCase *tests) { tcase_add_test(tests, signed_return_addresses_come_out_plain); }
