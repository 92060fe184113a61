// The memory of a JVM. The input lies at BASE, and begins with a struct head. It also holds the
// stack, which is walked twice, with a move of the collector's counters in between.
#include "fuzz/support.h"
#include "recorder/runtimes/java/frames.h"
#include "recorder/runtimes/java/threads.h"

enum { BASE = 0x10000, MOST_FRAMES = 64, STACK_BYTES = 1024, TID = 77 };

static const char *const exports[] = {"gHotSpotVMStructs",
                                      "gHotSpotVMStructEntryArrayStride",
                                      "gHotSpotVMStructEntryTypeNameOffset",
                                      "gHotSpotVMStructEntryFieldNameOffset",
                                      "gHotSpotVMStructEntryOffsetOffset",
                                      "gHotSpotVMStructEntryAddressOffset",
                                      "gHotSpotVMTypes",
                                      "gHotSpotVMTypeEntryArrayStride",
                                      "gHotSpotVMTypeEntryTypeNameOffset",
                                      "gHotSpotVMTypeEntrySizeOffset"};
enum { EXPORT_COUNT = sizeof exports / sizeof *exports };

struct head {
    uintptr_t exports[EXPORT_COUNT];
    uintptr_t variables[JVM_ITEM_COUNT - JVM_MARKING_EPOCH]; // their addresses, or 0
    uintptr_t registers[ARCH_REGISTER_COUNT];
};

static struct address_range find(void *unused, const char *name) {
    (void)unused;
    size_t index = 0;
    while (strcmp(exports[index], name) != 0)
        FUZZ_REQUIRE(++index < EXPORT_COUNT);
    uintptr_t address = BASE + index * sizeof address;
    return (struct address_range){address, address + sizeof address};
}

static uint64_t tick(void *clock) { return ++*(uint64_t *)clock; }

static void check(const struct jvm_function *function) {
    FUZZ_REQUIRE(function->name_bytes > 0);
    FUZZ_REQUIRE(MAX(function->name_bytes, function->file_bytes) <= MOST_RUNTIME_STRING_BYTES);
    fuzz_touch(function->text, function->name_bytes + function->file_bytes);
}

static void walk(struct jvm *jvm, const struct unwind_start *start, uint64_t sample_ns) {
    struct frame_state state = {.known_registers = ALL_REGISTERS, .start = start};
    memcpy(state.registers, start->registers, sizeof state.registers);
    jvm_make_room(jvm);
    jvm_ages_begin_sample(jvm, sample_ns);
    bool goes_on = true;
    enum log_trust trust = LOG_TRUST_REGISTERS;
    for (size_t i = 0;
         goes_on && i < MOST_FRAMES && address_range_holds(jvm->code_cache, state_pc(&state));
         i++) {
        struct java_frame frame;
        struct shown_name name;
        goes_on = jvm_frames_step(jvm, &state, &trust, &frame);
        FUZZ_REQUIRE(frame.scope_count <= MOST_SCOPES);
        FUZZ_REQUIRE((frame.scope_count > 0) == (frame.kind == FRAME_IN_BLOB));
        for (size_t level = 0; level < frame.scope_count; level++)
            check(frame.scopes[level].function);
        if (frame.kind == FRAME_INTERPRETED)
            check(frame.own.function);
        if (frame.thread && jvm_threads_read_name(jvm, frame.thread, TID, &name))
            FUZZ_REQUIRE(memchr(name.text, '\0', sizeof name.text));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_memory input = {{data, size}, BASE};
    struct head head = {0};
    uint64_t clock = 1;
    struct jvm jvm = {
        .memory = {fuzz_read_memory, &input}, .now_ns = tick, .clock_context = &clock};
    fuzz_read_memory(&input, &head, BASE, sizeof head);
    jvm_layout_read(&jvm.layout, &(struct runtime_search){.memory = jvm.memory, .find = find});
    for (size_t item = JVM_MARKING_EPOCH; item < JVM_ITEM_COUNT; item++) {
        jvm.layout.values[item] = head.variables[item - JVM_MARKING_EPOCH];
        jvm.layout.has[item] = jvm.layout.values[item] != 0;
    }

    char problem[128];
    if (jvm_start(&jvm, problem, sizeof problem) == JVM_RUNNING) {
        uint8_t stack[STACK_BYTES];
        uintptr_t sp = head.registers[ARCH_STACK_POINTER];
        struct unwind_start start = {
            head.registers,
            ALL_REGISTERS,
            {{sp, stack, fuzz_read_memory(&input, stack, sp, sizeof stack), false}},
            1,
            NULL};
        walk(&jvm, &start, tick(&clock));
        uint64_t sample_ns = tick(&clock);
        jvm.layout.values[JVM_MARKING_EPOCH] = jvm.layout.values[JVM_SWEEPS] = BASE;
        jvm.java_heap = BASE;
        walk(&jvm, &start, sample_ns);
    }
    jvm_deinit(&jvm);
    return 0;
}
