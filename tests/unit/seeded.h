// For tests that try many random cases.
#ifndef TESTS_UNIT_SEEDED_H
#define TESTS_UNIT_SEEDED_H

#include <check.h>
#include <stdint.h>

// For inner loops: ck_assert makes a system call each time it passes.
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("failed: %s", #condition))

// Seeded tests run once for each seed below this.
enum { SEED_COUNT = 8 };

// Knuth's 64-bit linear congruential generator, whose high half is good.
static inline uint32_t random_below(uint64_t *state, uint32_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * bound >> 32);
}

#endif
