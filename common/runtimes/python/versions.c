#include "common/runtimes/python/versions.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

enum { WORD = sizeof(uintptr_t), OFFSET_COUNT = sizeof(struct python_offsets) / sizeof(uint32_t) };
enum { GIL_MUTEX_BYTES = 2 * sizeof(pthread_mutex_t) }; // which differs between architectures

// clang-format off

// For 64-bit systems. An offset that a version has no use for is 0.
static const struct python_offsets fixed[FIRST_SELF_DESCRIBING_PYTHON - OLDEST_PYTHON] = {
    {.first_interpreter = 32, .first_thread = 8, .next_thread = 8, .thread_id = 176, .current = 24,
     .gil_holder = 488 + GIL_MUTEX_BYTES,
     .previous_frame = 24, .code = 32, .instruction = 104, .locals = 360,
     .file = 104, .name = 112, .first_line = 40, .line_table = 120,
     .type = 8, .string_state = 32, .ascii_text = 48},
    {.first_interpreter = 32, .first_thread = 8, .next_thread = 8, .thread_id = 176, .current = 24,
     .gil_holder = 488 + GIL_MUTEX_BYTES,
     .previous_frame = 24, .code = 32, .instruction = 96, .locals = 352,
     .file = 104, .name = 112, .first_line = 40, .line_table = 120,
     .type = 8, .string_state = 32, .ascii_text = 48},
    {.first_interpreter = 40, .first_thread = 16, .next_thread = 8, .thread_id = 152, .current = 56,
     .gil_holder = 496 + GIL_MUTEX_BYTES, .call_frame = 8, .previous_call = 16,
     .previous_frame = 48, .code = 32, .instruction = 56, .owner = 69, .is_entry = 68, .locals = 72,
     .file = 112, .name = 128, .first_line = 72, .line_table = 136, .bytecode = 184,
     .type = 8, .string_state = 32, .ascii_text = 48, .shared_keys = 872},
    {.first_interpreter = 40, .first_thread = 72, .next_thread = 8, .thread_id = 136, .current = 56,
     .status = 24, .call_frame = 0, .previous_call = 8,
     .previous_frame = 8, .code = 0, .instruction = 56, .owner = 70, .locals = 72,
     .file = 112, .name = 128, .first_line = 68, .line_table = 136, .bytecode = 192,
     .type = 8, .string_state = 32, .ascii_text = 40, .shared_keys = 880},
};

// The one older version that is known on 32-bit systems, which align a 64-bit field in two ways.
static const struct python_offsets narrow_3_11 =
    {.first_interpreter = 28, .first_thread = _Alignof(uint64_t) + 8,
     .next_thread = 4, .thread_id = 88, .current = 40, .call_frame = 4, .previous_call = 8,
     .previous_frame = 24, .code = 16, .instruction = 28, .owner = 37, .is_entry = 36, .locals = 40,
     .file = 80, .name = 88, .first_line = 48, .line_table = 92, .bytecode = 116,
     .type = 4, .string_state = 16, .ascii_text = 24};

// Later versions begin _PyRuntime with a table of their offsets, _Py_DebugOffsets. These are the
// places in that table, which differ between versions too.
static const struct described {
    struct python_offsets places;
    uint32_t shared_keys_word; // which it lacks
} described[NEWEST_PYTHON + 1 - FIRST_SELF_DESCRIBING_PYTHON] = {
    {{.first_interpreter = 5, .next_interpreter = 8, .first_thread = 9,
      .next_thread = 21, .thread_id = 24, .current = 23, .status = 27,
      .previous_frame = 29, .code = 30, .instruction = 31, .owner = 33, .locals = 32,
      .file = 35, .name = 37, .first_line = 39, .line_table = 38, .bytecode = 43,
      .type = 45, .string_state = 68, .ascii_text = 70}, 108},
    {{.first_interpreter = 5, .next_interpreter = 8, .first_thread = 9,
      .next_thread = 24, .thread_id = 27, .current = 26, .status = 30,
      .previous_frame = 32, .code = 33, .instruction = 34, .owner = 36, .locals = 35, .copy_index = 38,
      .file = 40, .name = 42, .first_line = 44, .line_table = 43, .bytecode = 48, .copies = 49,
      .type = 51, .string_state = 78, .ascii_text = 80}, 108},
    {{.first_interpreter = 5, .next_interpreter = 8, .first_thread = 9,
      .next_thread = 24, .thread_id = 30, .current = 26, .status = 33,
      .previous_frame = 40, .code = 41, .instruction = 42, .owner = 44, .locals = 43, .copy_index = 46,
      .file = 48, .name = 50, .first_line = 52, .line_table = 51, .bytecode = 56, .copies = 57,
      .type = 59, .string_state = 90, .ascii_text = 92}, 109},
};

// clang-format on

static bool read_own_description(struct python_layout *layout, struct memory_reader memory) {
    enum { COOKIE, VERSION, IS_FREE_THREADED, TABLE_SIZE = 96, MOST_OFFSET = 1 << 20 };
    const struct described *version = &described[layout->minor - FIRST_SELF_DESCRIBING_PYTHON];
    uint64_t table[TABLE_SIZE];
    if (memory_read(memory, table, layout->runtime, sizeof table) != sizeof table ||
        memcmp(&table[COOKIE], "xdebugpy", sizeof *table) != 0 ||
        table[VERSION] >> 16 != (3 << 8 | layout->minor))
        return false;
    uint32_t offsets[OFFSET_COUNT];
    memcpy(offsets, &version->places, sizeof offsets);
    for (size_t i = 0; i < OFFSET_COUNT; i++)
        offsets[i] = offsets[i] ? (uint32_t)MIN(table[offsets[i]], MOST_OFFSET) : 0;
    memcpy(&layout->at, offsets, sizeof offsets);
    layout->is_free_threaded = table[IS_FREE_THREADED] != 0;
    layout->at.shared_keys = python_offset(layout, PYTHON_SIZE) + version->shared_keys_word * WORD;
    return true;
}

static uint32_t bytes_for(const uint32_t *offsets, size_t count) {
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++)
        last = MAX(last, offsets[i]);
    return last + WORD;
}

#define BYTES_FOR(...) \
    bytes_for((const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

bool python_complete_layout(struct python_layout *layout, struct memory_reader memory) {
    const struct python_offsets *at = &layout->at;
    if (layout->minor < OLDEST_PYTHON || layout->minor > NEWEST_PYTHON)
        return false;
    if (layout->minor < FIRST_SELF_DESCRIBING_PYTHON && WORD == 8)
        layout->at = fixed[layout->minor - OLDEST_PYTHON];
    else if (layout->minor == 11)
        layout->at = narrow_3_11;
    else if (layout->minor < FIRST_SELF_DESCRIBING_PYTHON || !read_own_description(layout, memory))
        return false;
    layout->thread_bytes = BYTES_FOR(at->next_thread, at->thread_id, at->current, at->status);
    layout->frame_bytes = MAX(
        BYTES_FOR(at->previous_frame, at->code, at->instruction, at->copy_index), at->owner + 1);
    layout->code_bytes = BYTES_FOR(python_offset(layout, PYTHON_SIZE), at->file, at->name,
                                   at->first_line, at->line_table, at->copies);
    return BYTES_FOR(layout->thread_bytes, layout->frame_bytes, layout->code_bytes,
                     at->ascii_text) <= MOST_PYTHON_OBJECT_BYTES &&
           python_offset(layout, PYTHON_BYTES_TEXT) <= at->string_state &&
           at->string_state + sizeof(uint32_t) <= at->ascii_text;
}
