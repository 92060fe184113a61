// Drives the recorder as the worker does, and reads what it gives the sink.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "machine.h"
#include "recorder/recorder.h"
#include "suites.h"
#include "support/plain_target.h"

enum { MOST_RECORDS = 4096, MOST_FIELDS = 8, MOST_FRAMES = 64, STACK_BYTES = 16 * 1024 };

// Only the fields before a record's first string mean anything here.
struct record {
    uint64_t kind, stream_id, fields[MOST_FIELDS + MOST_FRAMES];
};

struct bench {
    struct plain_target plain;
    struct recorder *recorder;
    struct thread_facts facts;
    struct recorded_thread *thread;
    size_t record_count;
    struct record records[MOST_RECORDS];
};

static void take_chunk(void *context, const uint8_t *chunk, size_t bytes) {
    static uint8_t payload[STREAM_BUFFER_BYTES];
    struct bench *bench = context;
    size_t size = bytes - LOG_HEADER_BYTES;
    if (log_get_fixed(chunk + LOG_AT_CODEC, 2) == LOG_CODEC_ZSTD)
        size = ZSTD_decompress(payload, sizeof payload, chunk + LOG_HEADER_BYTES, size);
    else
        memcpy(payload, chunk + LOG_HEADER_BYTES, size);
    REQUIRE(size == log_get_fixed(chunk + LOG_AT_PAYLOAD_BYTES, 4));
    for (const uint8_t *at = payload, *end = at + size; at < end;) {
        REQUIRE(bench->record_count < MOST_RECORDS);
        struct record *record = &bench->records[bench->record_count++];
        uint64_t length = 0;
        REQUIRE(log_get_varint(&at, end, &record->kind) && log_get_varint(&at, end, &length));
        record->stream_id = log_get_fixed(chunk + LOG_AT_STREAM_ID, 8);
        const uint8_t *next = at + length;
        for (size_t i = 0; i < MOST_FIELDS + MOST_FRAMES && at < next; i++)
            log_get_varint(&at, next, &record->fields[i]);
        at = next;
    }
}

static void open_stream(struct bench *bench, uint64_t id, enum stream_origin origin) {
    recorder_open_stream(bench->recorder,
                         &(struct stream_opening){.identity.id = id, .origin = origin});
}

static struct bench *begin(pid_t pid, uintptr_t stack_top) {
    struct bench *bench = calloc(1, sizeof *bench);
    plain_target_init(&bench->plain, pid);
    bench->recorder = recorder_create(&bench->plain.target, (struct sink){bench, take_chunk, NULL},
                                      &bench->plain.settings);
    bench->facts.stack = (struct stack_range){stack_top - STACK_BYTES, stack_top};
    bench->facts.start_ns = bench->plain.now_ns;
    atomic_store(&bench->facts.tid, pid);
    bench->thread = recorder_add_thread(bench->recorder, &bench->facts);
    open_stream(bench, 1, STREAM_FROM_PROGRAM_START);
    return bench;
}

static void end(struct bench *bench) {
    recorder_destroy(bench->recorder);
    free(bench);
}

static size_t count_of(const struct bench *bench, enum log_record kind) {
    size_t count = 0;
    for (size_t i = 0; i < bench->record_count; i++)
        count += bench->records[i].kind == kind;
    return count;
}

static const uint64_t *last_of(const struct bench *bench, enum log_record kind) {
    for (size_t i = bench->record_count; i-- > 0;)
        if (bench->records[i].kind == kind)
            return bench->records[i].fields;
    ck_abort_msg("no record of kind %d", kind);
    return NULL;
}

// Whether a frame has this address, give or take the bias of its module.
static bool has_frame_at(const struct bench *bench, uintptr_t address) {
    enum { ADDRESS = 2, PAGE_BYTES = 4096 };
    for (size_t i = 0; i < bench->record_count; i++)
        if (bench->records[i].kind == LOG_RECORD_CODE_FRAME && bench->records[i].fields[1] != 0 &&
            (arch_plain_return_address(address) - bench->records[i].fields[ADDRESS]) % PAGE_BYTES ==
                0)
            return true;
    return false;
}

static void add_event(struct bench *bench, const struct event *event) {
    recorder_begin_round(bench->recorder);
    recorder_add_event(bench->recorder, bench->thread, event);
    recorder_end_round(bench->recorder, true);
}

// Returns the address that this returns to, which the sample's stack must hold.
__attribute__((noinline)) static uintptr_t add_own_sample(struct bench *bench, uint64_t weight_ns) {
    struct sample_event *sample = calloc(1, sizeof *sample + sizeof(struct capture) + STACK_BYTES);
    *sample = (struct sample_event){{bench->plain.now_ns, EVENT_SAMPLE, sizeof *sample},
                                    .weight_ns = weight_ns};
    struct capture *capture = event_capture(&sample->head);
    capture->known_registers = arch_capture_registers(capture->registers);
    struct copy_plan plan;
    copy_plan_init(&plan, bench->plain.target.memory, (struct stack_range){0, 0}, STACK_BYTES);
    copy_plan_add_stack(&plan, capture->registers[ARCH_STACK_POINTER], STACK_BYTES / 2);
    copy_plan_add_labels(&plan, NULL, 0);
    copy_plan_take(&plan, capture);
    add_event(bench, &sample->head);
    free(sample);
    return (uintptr_t)__builtin_return_address(0);
}

enum { SAMPLE_STACK = 2, SAMPLE_WEIGHT, SAMPLE_STATE, TIME_CPU = 2 };

START_TEST(a_capture_becomes_a_sample_with_its_callers) {
    struct bench *bench = begin(getpid(), 0);
    uintptr_t caller = add_own_sample(bench, 777);
    ck_assert_uint_eq(bench->record_count, 0);
    recorder_flush(bench->recorder);
    ck_assert_uint_eq(bench->records[0].kind, LOG_RECORD_PROCESS);
    ck_assert_uint_eq(last_of(bench, LOG_RECORD_SAMPLE)[SAMPLE_WEIGHT], 777);
    ck_assert_uint_gt(last_of(bench, LOG_RECORD_SAMPLE)[SAMPLE_STACK], 1);
    ck_assert(has_frame_at(bench, caller));
    end(bench);
}
END_TEST

START_TEST(two_recorders_share_nothing) {
    struct bench *benches[] = {begin(getpid(), 0), begin(getpid(), 0)};
    for (volatile int i = 0; i < 6; i++)
        add_own_sample(benches[i % 2], 1 + i % 2);
    for (int i = 0; i < 2; i++) {
        recorder_end_stream(benches[i]->recorder, LOG_END_EXIT, NULL);
        ck_assert_uint_eq(count_of(benches[i], LOG_RECORD_SAMPLE), 3);
        ck_assert_uint_eq(count_of(benches[i], LOG_RECORD_STACK), 1);
        ck_assert_uint_eq(last_of(benches[i], LOG_RECORD_SAMPLE)[SAMPLE_WEIGHT], 1 + i);
        ck_assert_uint_eq(benches[i]->records[benches[i]->record_count - 1].kind, LOG_RECORD_END);
    }
    ck_assert_uint_eq(benches[0]->record_count, benches[1]->record_count);
    end(benches[0]);
    end(benches[1]);
}
END_TEST

START_TEST(a_later_stream_defines_all_anew_and_counts_only_its_own_time) {
    bool is_from_now = _i;
    struct bench *bench = begin(getpid(), 0);
    add_own_sample(bench, 1);
    bench->plain.process_cpu_ns = 110, bench->plain.profiler_cpu_ns = 10,
    bench->plain.thread_cpu_ns = 100;
    recorder_end_stream(bench->recorder, LOG_END_PAUSED, NULL);
    ck_assert_uint_eq(last_of(bench, LOG_RECORD_PROCESS_TIME)[1], 100);
    size_t modules = count_of(bench, LOG_RECORD_MODULE);
    recorder_close_stream(bench->recorder);
    add_own_sample(bench, 2);

    bench->plain.process_cpu_ns += 30, bench->plain.thread_cpu_ns += 30;
    open_stream(bench, 2, is_from_now ? STREAM_FROM_NOW : STREAM_FROM_LAST_STREAM);
    add_own_sample(bench, 3);
    bench->plain.process_cpu_ns += 5, bench->plain.thread_cpu_ns += 5;
    recorder_end_stream(bench->recorder, LOG_END_EXIT, NULL);
    ck_assert_uint_eq(count_of(bench, LOG_RECORD_SAMPLE), 2);
    ck_assert_uint_eq(count_of(bench, LOG_RECORD_THREAD), 2);
    ck_assert_uint_eq(count_of(bench, LOG_RECORD_MODULE), 2 * modules);
    ck_assert_uint_eq(last_of(bench, LOG_RECORD_PROCESS_TIME)[1], is_from_now ? 5 : 35);
    ck_assert_uint_eq(last_of(bench, LOG_RECORD_THREAD_TIME)[TIME_CPU], is_from_now ? 5 : 35);
    ck_assert_uint_eq(bench->records[bench->record_count - 1].stream_id, 2);
    end(bench);
}
END_TEST

START_TEST(every_kind_of_event_has_a_record_of_its_own) {
    struct bench *bench = begin(getpid(), 0);
    recorder_flush(bench->recorder);
    uint64_t seen = 0;
    for (uint32_t kind = 0; kind < FIRST_LOCK_EVENT; kind++) {
        union {
            struct sample_event sample;
            struct marker_event marker;
            struct loss_event loss;
        } any = {.marker = {.head = {bench->plain.now_ns, kind, 0}, .start_ns = 1}};
        size_t first = bench->record_count;
        add_event(bench, &any.sample.head);
        recorder_flush(bench->recorder);
        first += bench->records[first].kind == LOG_RECORD_THREAD;
        REQUIRE(first < bench->record_count && !(seen >> bench->records[first].kind & 1));
        seen |= UINT64_C(1) << bench->records[first].kind;
    }
    end(bench);
}
END_TEST

__attribute__((noinline)) static void wait_in_child(int report) {
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (write(report, &caller, sizeof caller) > 0)
        pause();
    _exit(0);
}

START_TEST(the_target_may_be_another_process) {
    int report[2];
    uintptr_t caller = 0, frame = (uintptr_t)__builtin_frame_address(0);
    ck_assert_int_eq(pipe(report), 0);
    pid_t child = fork();
    if (child == 0)
        wait_in_child(report[1]);
    ck_assert_int_eq(read(report[0], &caller, sizeof caller), sizeof caller);
    for (char text[256];
         proc_read(text, sizeof text, "/proc/%d/stat", child) && !strstr(text, ") S ");)
        usleep(1000);

    struct bench *bench = begin(child, frame + 256);
    bench->plain.settings.modes = MODE_WALL;
    bench->plain.thread_cpu_ns = 1;
    for (int round = 0; round < 2; round++) {
        bench->plain.now_ns += SECOND_NS;
        recorder_begin_round(bench->recorder);
        recorder_end_round(bench->recorder, true);
    }
    recorder_end_stream(bench->recorder, LOG_END_STOPPED, NULL);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    ck_assert_uint_eq(bench->records[0].fields[2], child);
    ck_assert(has_frame_at(bench, caller));
    end(bench);
}
END_TEST

static void add_tests(TCase *tests) {
    add_module_tests(tests);
    add_phase_tests(tests);
    add_jit_symbol_tests(tests);
    add_python_line_tests(tests);
    add_snapshot_tests(tests);
    add_thinning_tests(tests);
    tcase_add_test(tests, a_capture_becomes_a_sample_with_its_callers);
    tcase_add_test(tests, two_recorders_share_nothing);
    tcase_add_loop_test(tests, a_later_stream_defines_all_anew_and_counts_only_its_own_time, 0, 2);
    tcase_add_test(tests, every_kind_of_event_has_a_record_of_its_own);
    // An emulator cannot read another process.
    if (process_vm_readv(getpid(), NULL, 0, NULL, 0, 0) == 0)
        tcase_add_test(tests, the_target_may_be_another_process);
}

int main(void) { return run_unit_tests("recorder", add_tests); }
