// The memory of a V8 engine. The input lies at BASE, as one chunk of its heap. At fixed places it
// holds the exported variables and functions, a thread's registers, and that thread's stack.
#include <string.h>
#include <sys/param.h>

#include "common/runtimes/runtimes.h"
#include "fuzz/support.h"
#include "recorder/runtimes/node/builtin_table.h"

enum { BASE = 0x40000, EXPORTS = 0x10, EXPORT_BYTES = 16, REGISTERS = 0x180 };
enum { STACK = 0x200, STACK_END = 0x400 };

static struct address_range find(void *unused, const char *name) {
    static const char *const parts[] = {"major_",
                                        "minor_",
                                        "TaggedSize",
                                        "__flags__",
                                        "instruction_start",
                                        "JS_FUNCTION_TYPE",
                                        "SHARED_FUNCTION",
                                        "SCOPE_INFO",
                                        "SCRIPT_TYPE",
                                        "BYTECODE_ARRAY",
                                        "_CODE_TYPE",
                                        "INSTRUCTION_STREAM",
                                        "__shared__",
                                        "__data__",
                                        "Baseline",
                                        "WasmFrame",
                                        "Builtins4name",
                                        "BlobCode",
                                        "BlobData"};
    (void)unused;
    uintptr_t address = BASE + EXPORTS;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++, address += EXPORT_BYTES)
        if (strstr(name, parts[i]))
            return (struct address_range){address, address + EXPORT_BYTES};
    return (struct address_range){0, 0};
}

static void read_builtins(const struct runtime_search *search) {
    struct builtin_table table;
    builtin_table_init(&table, search);
    for (size_t i = 0; i < table.count; i++) {
        char name[BUILTIN_NAME_BYTES];
        size_t found = builtin_table_find(&table, table.ranges[i].start);
        FUZZ_REQUIRE(found == i || found == table.count);
        FUZZ_REQUIRE(!builtin_table_name(&table, search->memory, i, name) ||
                     strlen(name) < sizeof name);
    }
    builtin_table_deinit(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct runtime_room room;
    struct fuzz_memory input = {{data, size}, BASE};
    struct runtime_search search = {.memory = {fuzz_read_memory, &input}, .find = find};
    struct runtime runtime = {.kind = RUNTIME_node};
    struct runtime_facts facts;
    read_builtins(&search);
    if (node_recognize(&search, &runtime.layout.node, &facts) != RUNTIME_READABLE)
        return 0;
    memset(&room.memo.node, 0, sizeof room.memo.node);
    struct runtime_place *place = &room.reading.place;
    *place = (struct runtime_place){.stack = {BASE + STACK, BASE + STACK_END}};
    place->has_registers = fuzz_read_memory(&input, place->registers, BASE + REGISTERS,
                                            sizeof place->registers) == sizeof place->registers;
    const struct runtime_frames *found =
        runtime_read(&runtime, &room, (struct snapshot_source){search.memory, NULL, NULL},
                     &(struct runtime_thread){.handle = 1}, false);
    for (size_t i = 0; found && i < found->count; i++) {
        const struct runtime_frame *frame = &found->frames[i];
        FUZZ_REQUIRE(found->count <= MOST_RUNTIME_FRAMES);
        FUZZ_REQUIRE(found->text_bytes <= MOST_RUNTIME_TEXT_BYTES);
        FUZZ_REQUIRE(MAX(frame->name.bytes, frame->file.bytes) <= MOST_RUNTIME_STRING_BYTES);
        FUZZ_REQUIRE(MAX(frame->name.at + frame->name.bytes, frame->file.at + frame->file.bytes) <=
                     found->text_bytes);
    }
    return 0;
}
