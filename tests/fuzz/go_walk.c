// A loaded Go program and its stack, as the unwinder walks them from a perf event's sample.
#include <stdlib.h>
#include <string.h>

#include "fuzz/walking.h"
#include "unwind/base/rule.h"
#include "unwind/go_join.h"

// Where the seeds have their code.
enum { TEXT = 0x200, TEXT_BYTES = 0x180, STRIDE = 11 };

// The input is loaded at an address, and ends with a stack. A perf event has copied the
// first half of that, and its last bytes say how to walk.
enum { BIAS = 0x100000, STACK_BYTES = 800, CHAIN_COUNT = 3, FRAME_BYTES = 80 };

static const struct unwind_module *find_module(void *context, uintptr_t address) {
    const struct unwind_module *module = context;
    return address >= module->start && address < module->end ? module : NULL;
}

static void walk_and_join(const struct unwind_space *space, const struct unwind_start *start,
                          struct go_join_room *room, size_t capacity) {
    struct unwind_frame *frames = calloc(capacity, sizeof *frames);
    size_t count;
    struct unwind_space by_tables = *space; // the fallbacks are slow, and have their own fuzzer
    by_tables.methods = UNWIND_CFI;
    enum log_walk_end end = unwind_walk(&by_tables, start, frames, capacity, &count);
    size_t walked = count;
    end = go_join(space, start, room, end, frames, capacity, &count);
    FUZZ_REQUIRE(count >= walked && count <= capacity &&
                 (end == LOG_WALK_WHOLE || count == walked));
    FUZZ_REQUIRE(room->read_bytes <= room->limit_bytes);
    free(frames);
}

static void walk_from_each_function(struct fuzz_bytes input) {
    static struct go_join_room room;
    if (input.size < TEXT + TEXT_BYTES + STACK_BYTES)
        return;
    const uint8_t *stack = input.start + input.size - STACK_BYTES,
                  *choices = stack + STACK_BYTES - 3;
    walking_map(BIAS, input);
    ElfW(Phdr) all = {
        .p_type = PT_LOAD, .p_flags = PF_W | PF_X, .p_filesz = input.size, .p_memsz = input.size};
    struct unwind_module module = {BIAS, BIAS + input.size - STACK_BYTES, BIAS, NULL};
    struct unwind_space space = {.find_module = find_module,
                                 .context = &module,
                                 .memory = {walking_read_memory, NULL},
                                 .methods = UNWIND_CFI | UNWIND_FRAME_POINTER | UNWIND_SCAN};
    module.tables = unwind_tables_create(
        &(struct unwind_image){.segments = &all, .segment_count = 1, .memory = space.memory});
    unwind_tables_attach(module.tables, BIAS);
    struct {
        struct goroutine_place place;
        uintptr_t chain[CHAIN_COUNT];
    } goroutine = {.place.chain_count = choices[0] % (CHAIN_COUNT + 1)};
    for (size_t i = 0; i < CHAIN_COUNT; i++)
        memcpy(&goroutine.chain[i], stack + (i + 1) * FRAME_BYTES - WORD_BYTES, WORD_BYTES);
    uintptr_t registers[ARCH_REGISTER_COUNT] = {[ARCH_STACK_POINTER] = module.end};
    registers[ARCH_FRAME_POINTER] = module.end + FRAME_BYTES - ARCH_RECORD_END;
    struct unwind_start start = {.registers = registers,
                                 .known_registers = UINT32_MAX >> (32 - ARCH_REGISTER_COUNT),
                                 .segments = {{module.end, stack, STACK_BYTES / 2, true}},
                                 .segment_count = 1,
                                 .goroutine = &goroutine.place};
    memset(room.memo.slots, 0, sizeof room.memo.slots);
    room.limit_bytes = (size_t)choices[1] * 64;
    for (uintptr_t address = TEXT; address < TEXT + TEXT_BYTES; address += STRIDE) {
        registers[ARCH_PROGRAM_COUNTER] = BIAS + address;
        room.later = address % 3 ? space.memory : (struct memory_reader){0};
        walk_and_join(&space, &start, &room, 1 + (size_t)choices[2]);
    }
    unwind_tables_destroy(module.tables);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    walk_from_each_function((struct fuzz_bytes){data, size});
    return 0;
}
