#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "channel/pool.h"
#include "suites.h"

enum {
    BLOCKS = 8,
    POOL_BYTES = BLOCKS * POOL_BLOCK_BYTES,
    UNITS = POOL_BYTES / POOL_UNIT_BYTES,
    MOST_HELD = 16,
};

static struct pool pool;
static _Atomic bool is_owned[UNITS]; // the test's own account of the pool

static void make_pool(void) { pool_init(&pool, calloc(1, pool_memory_bytes(BLOCKS)), BLOCKS); }

struct claim {
    uint8_t *room;
    size_t size;
};

static void set_owned(struct claim claim, bool owned) {
    size_t offset = (size_t)(claim.room - pool.bytes);
    REQUIRE(offset % POOL_UNIT_BYTES == 0 && offset + claim.size <= POOL_BYTES);
    for (size_t at = offset; at < offset + claim.size; at += POOL_UNIT_BYTES)
        REQUIRE(atomic_exchange(&is_owned[at / POOL_UNIT_BYTES], owned) != owned);
}

static void give_back(struct claim *claim) {
    if (!claim->room)
        return;
    set_owned(*claim, false);
    pool_release(&pool, claim->room, claim->size);
    claim->room = NULL;
}

static void *churn(void *first_seed) {
    enum { STEPS = 40000 };
    uint64_t seed = (uintptr_t)first_seed;
    struct claim held[MOST_HELD] = {{0}};
    int granted = 0;
    for (int step = 0; step < STEPS; step++) {
        struct claim *claim = &held[random_below(&seed, MOST_HELD)];
        give_back(claim);
        uint32_t most = random_below(&seed, 8) ? POOL_BLOCK_BYTES / 2 : 3 * POOL_BLOCK_BYTES;
        claim->size = 1 + random_below(&seed, most);
        claim->room = pool_claim(&pool, claim->size);
        if (claim->room) {
            set_owned(*claim, true);
            granted++;
        }
    }
    for (int i = 0; i < MOST_HELD; i++)
        give_back(&held[i]);
    REQUIRE(granted > STEPS / 10 && granted < STEPS);
    return NULL;
}

START_TEST(claims_never_overlap_and_all_room_comes_back) {
    make_pool();
    churn((void *)(uintptr_t)_i);
    ck_assert_ptr_eq(pool_claim(&pool, POOL_BYTES), pool.bytes);
}
END_TEST

START_TEST(claims_of_two_threads_never_overlap) {
    pthread_t other;
    make_pool();
    ck_assert_int_eq(pthread_create(&other, NULL, churn, (void *)(uintptr_t)(_i + SEED_COUNT)), 0);
    churn((void *)(uintptr_t)_i);
    ck_assert_int_eq(pthread_join(other, NULL), 0);
    ck_assert_ptr_eq(pool_claim(&pool, POOL_BYTES), pool.bytes);
}
END_TEST

START_TEST(the_lowest_room_that_fits_is_taken) {
    make_pool();
    uint8_t *first = pool_claim(&pool, 2 * POOL_UNIT_BYTES);
    ck_assert_ptr_eq(first, pool.bytes);
    ck_assert_ptr_eq(pool_claim(&pool, 1), first + 2 * POOL_UNIT_BYTES);
    pool_release(&pool, first, 2 * POOL_UNIT_BYTES);
    ck_assert_ptr_eq(pool_claim(&pool, 2 * POOL_UNIT_BYTES + 1), first + 3 * POOL_UNIT_BYTES);
    ck_assert_ptr_eq(pool_claim(&pool, POOL_BLOCK_BYTES), first + POOL_BLOCK_BYTES);
    ck_assert_ptr_eq(pool_claim(&pool, 2 * POOL_UNIT_BYTES), first);
}
END_TEST

START_TEST(every_unit_can_be_claimed_and_no_more) {
    make_pool();
    ck_assert_ptr_null(pool_claim(&pool, POOL_BYTES + 1));
    int count = 0;
    while (pool_claim(&pool, POOL_UNIT_BYTES))
        count++;
    ck_assert_int_eq(count, UNITS);
}
END_TEST

START_TEST(a_large_claim_that_fails_keeps_nothing) {
    make_pool();
    void *front = pool_claim(&pool, 3 * POOL_BLOCK_BYTES);
    ck_assert_ptr_nonnull(pool_claim(&pool, 1));
    pool_release(&pool, front, 3 * POOL_BLOCK_BYTES);
    ck_assert_ptr_null(pool_claim(&pool, 5 * POOL_BLOCK_BYTES));
    ck_assert_ptr_eq(pool_claim(&pool, 3 * POOL_BLOCK_BYTES), front);
    ck_assert_ptr_nonnull(pool_claim(&pool, 4 * POOL_BLOCK_BYTES));
}
END_TEST

void add_pool_tests(TCase *tests) {
    tcase_add_loop_test(tests, claims_never_overlap_and_all_room_comes_back, 0, SEED_COUNT);
    tcase_add_loop_test(tests, claims_of_two_threads_never_overlap, 0, SEED_COUNT);
    tcase_add_test(tests, the_lowest_room_that_fits_is_taken);
    tcase_add_test(tests, every_unit_can_be_claimed_and_no_more);
    tcase_add_test(tests, a_large_claim_that_fails_keeps_nothing);
}
