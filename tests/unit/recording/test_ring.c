#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "channel/ring.h"
#include "suites.h"

enum { CAPACITY = 1024, WIDE_CAPACITY = 64 * 1024, MOST_RECORD_BYTES = 300 };

static _Alignas(8) uint8_t memory[WIDE_CAPACITY];
static struct ring ring;

// A record's size and bytes follow from its number, so the consumer can tell what to expect.
static size_t size_of(uint32_t number) {
    uint64_t state = (uint64_t)number * number;
    return 1 + random_below(&state, MOST_RECORD_BYTES);
}

static bool produce(uint32_t number) {
    size_t size = size_of(number);
    uint8_t *room = ring_reserve(&ring, size, ring.capacity);
    if (!room)
        return false;
    REQUIRE((uintptr_t)room % 8 == 0 && room >= memory && room + size <= memory + ring.capacity);
    for (size_t i = 0; i < size; i++)
        room[i] = (uint8_t)(number + i);
    ring_commit(&ring);
    return true;
}

static bool consume(uint32_t number) {
    const uint8_t *record = ring_peek(&ring);
    if (!record)
        return false;
    for (size_t i = 0, size = size_of(number); i < size; i++)
        REQUIRE(record[i] == (uint8_t)(number + i));
    const uint8_t *second = ring_peek_second(&ring);
    ring_pop(&ring);
    REQUIRE(!second || second == ring_peek(&ring));
    return true;
}

START_TEST(records_come_out_whole_and_in_order_while_the_counters_wrap) {
    uint64_t seed = _i;
    ring_init(&ring, memory, CAPACITY);
    ring.written = ring.consumed = (uint32_t)-100 * CAPACITY;
    uint32_t produced = 0, consumed = 0, refusals = 0;
    for (int step = 0; step < 20000; step++) {
        if (random_below(&seed, 2)) {
            bool is_waiting = consumed < produced;
            REQUIRE(consume(consumed) == is_waiting);
            consumed += is_waiting;
        } else if (produce(produced)) {
            produced++;
        } else {
            // Padding wastes less than the record itself needs.
            REQUIRE(ring_used_bytes(&ring) + 2 * (size_of(produced) + 16) > CAPACITY);
            refusals++;
        }
        REQUIRE(ring_used_bytes(&ring) <= CAPACITY);
    }
    ck_assert_uint_gt(refusals, 0);
    ck_assert_uint_lt(ring.consumed, UINT32_MAX / 2);
}
END_TEST

START_TEST(a_record_shows_only_once_it_is_committed) {
    ring_init(&ring, memory, CAPACITY);
    ck_assert_ptr_nonnull(ring_reserve(&ring, 500, CAPACITY));
    void *second = ring_reserve(&ring, 8, CAPACITY);
    ck_assert_ptr_null(ring_peek(&ring));
    ring_commit(&ring);
    ck_assert_ptr_eq(ring_peek(&ring), second);
    ring_pop(&ring);
    ck_assert_ptr_null(ring_peek(&ring));
    ck_assert_uint_eq(ring_used_bytes(&ring), 0);
}
END_TEST

START_TEST(the_fill_limit_is_kept) {
    ring_init(&ring, memory, CAPACITY);
    ck_assert_ptr_null(ring_reserve(&ring, SIZE_MAX, CAPACITY));
    ck_assert_ptr_null(ring_reserve(&ring, CAPACITY, CAPACITY));
    while (ring_reserve(&ring, 24, CAPACITY / 2))
        ring_commit(&ring);
    ck_assert_uint_eq(ring_used_bytes(&ring), CAPACITY / 2);
    ck_assert_ptr_nonnull(ring_reserve(&ring, 24, CAPACITY));
}
END_TEST

enum { THREADED_RECORDS = 100000 };

static void *produce_all(void *unused) {
    for (uint32_t number = 0; number < THREADED_RECORDS; number++)
        while (!produce(number))
            usleep(1);
    return unused;
}

START_TEST(records_cross_between_two_threads_whole_and_in_order) {
    pthread_t producer;
    ring_init(&ring, memory, WIDE_CAPACITY);
    ck_assert_int_eq(pthread_create(&producer, NULL, produce_all, NULL), 0);
    for (uint32_t number = 0; number < THREADED_RECORDS; number++)
        while (!consume(number))
            usleep(1);
    ck_assert_int_eq(pthread_join(producer, NULL), 0);
    ck_assert_ptr_null(ring_peek(&ring));
}
END_TEST

void add_ring_tests(TCase *tests) {
    tcase_add_loop_test(tests, records_come_out_whole_and_in_order_while_the_counters_wrap, 0,
                        SEED_COUNT);
    tcase_add_test(tests, a_record_shows_only_once_it_is_committed);
    tcase_add_test(tests, the_fill_limit_is_kept);
    tcase_add_test(tests, records_cross_between_two_threads_whole_and_in_order);
}
