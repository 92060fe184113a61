#include "common/elf/go_tables.h"

#include <string.h>
#include <sys/param.h>

#include "common/cursor.h"

enum {
    INLINED_AT_SERIES = 2,  // PCDATA_InlTreeIndex
    INLINED_CALLS_DATA = 3, // FUNCDATA_InlTree
    MOST_SERIES_BYTES = 1 << 20,
    LONGEST_STEP_BYTES = 10,
};

// A cursor over as many of these bytes as the part holds.
static struct cursor fetch(const struct go_tables *tables, struct go_part part, uint64_t offset,
                           void *room, size_t bytes) {
    uint64_t address = part.address + offset;
    if (offset >= part.bytes || address != (uintptr_t)address)
        return cursor_over(room, 0);
    return cursor_over(room, memory_read(tables->memory, room, (uintptr_t)address,
                                         (size_t)MIN(bytes, part.bytes - offset)));
}

static uint32_t next_number(struct cursor *cursor) { return (uint32_t)cursor_unsigned(cursor, 4); }

static uint32_t number_at(const struct go_tables *tables, struct go_part part, uint64_t offset,
                          uint32_t otherwise) {
    uint8_t room[4];
    struct cursor cursor = fetch(tables, part, offset, room, sizeof room);
    return cursor_left(&cursor) == sizeof room ? next_number(&cursor) : otherwise;
}

bool go_function_by_index(const struct go_tables *tables, uint32_t index,
                          struct go_function *function) {
    uint8_t room[44];
    struct cursor row = fetch(tables, tables->functions, (uint64_t)index * 8, room, 12);
    uint32_t start = next_number(&row), offset = next_number(&row), end = next_number(&row);
    size_t bytes = tables->has_first_lines ? 44 : 40;
    struct cursor entry = fetch(tables, tables->functions, offset, room, bytes);
    if (row.has_failed || end < start || next_number(&entry) != start)
        return false;
    *function = (struct go_function){.start = tables->text + start,
                                     .end = tables->text + end,
                                     .name = next_number(&entry),
                                     .inlined_calls = UINT32_MAX};
    cursor_take(&entry, 8);
    function->frame_sizes = next_number(&entry);
    function->files = next_number(&entry);
    function->lines = next_number(&entry);
    uint64_t series_count = next_number(&entry);
    function->unit = next_number(&entry);
    function->first_line = tables->has_first_lines ? next_number(&entry) : 0;
    cursor_take(&entry, 1);
    function->flags = cursor_byte(&entry);
    cursor_take(&entry, 1);
    if (cursor_byte(&entry) > INLINED_CALLS_DATA && series_count > INLINED_AT_SERIES) {
        uint64_t lists = (uint64_t)offset + bytes;
        function->inlined_at =
            number_at(tables, tables->functions, lists + UINT64_C(4) * INLINED_AT_SERIES, 0);
        function->inlined_calls = number_at(
            tables, tables->functions, lists + 4 * (series_count + INLINED_CALLS_DATA), UINT32_MAX);
    }
    return !entry.has_failed;
}

bool go_function_at(const struct go_tables *tables, uint64_t address,
                    struct go_function *function) {
    uint32_t low = 0, high = tables->function_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (number_at(tables, tables->functions, (uint64_t)middle * 8, 0) <= address - tables->text)
            low = middle;
        else
            high = middle;
    }
    return go_function_by_index(tables, low, function) && address >= function->start &&
           address < function->end;
}

// A series is a list of steps: a change of the value, and the length of code that has the result.
int32_t go_value_at(const struct go_tables *tables, const struct go_function *function,
                    uint32_t series, uint64_t address) {
    uint8_t room[256];
    struct cursor steps = cursor_over("", 0);
    uint32_t value = UINT32_MAX;
    uint64_t end = function->start;
    for (uint64_t used = 0; series != 0 && used < MOST_SERIES_BYTES;) {
        if (cursor_left(&steps) < LONGEST_STEP_BYTES)
            steps = fetch(tables, tables->values, series + used, room, sizeof room);
        const uint8_t *first = steps.at;
        uint32_t change = (uint32_t)cursor_uleb128(&steps);
        end += (uint64_t)(uint32_t)cursor_uleb128(&steps) * tables->instruction_bytes;
        if (steps.has_failed || (change == 0 && used > 0))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        if (address < end)
            return (int32_t)value;
        used += (uint64_t)(steps.at - first);
    }
    return -1;
}

static struct go_level level_at(const struct go_tables *tables, const struct go_function *function,
                                uint64_t address) {
    int32_t file = go_value_at(tables, function, function->files, address);
    int32_t line = go_value_at(tables, function, function->lines, address);
    uint64_t slot = 4 * ((uint64_t)function->unit + (uint32_t)file);
    return (struct go_level){function->name, function->first_line, (uint32_t)MAX(line, 0),
                             file < 0 ? UINT32_MAX
                                      : number_at(tables, tables->units, slot, UINT32_MAX)};
}

static bool starts_name(const struct go_tables *tables, uint32_t name) {
    return name == 0 || (number_at(tables, tables->names, name - 1, 1) & 0xff) == 0;
}

// Gives the level its inlined function, and moves the address to an instruction of its caller's.
static bool read_inlined_call(const struct go_tables *tables, const struct go_function *function,
                              int32_t index, struct go_level *level, uint64_t *address) {
    uint8_t room[20];
    size_t bytes = tables->has_first_lines ? 16 : 20;
    struct cursor call = fetch(tables, (struct go_part){tables->function_data, UINT32_MAX},
                               function->inlined_calls + (uint64_t)index * bytes, room, bytes);
    cursor_take(&call, tables->has_first_lines ? 4 : 12);
    level->name = next_number(&call);
    *address = function->start + next_number(&call);
    level->first_line = tables->has_first_lines ? next_number(&call) : 0;
    return !call.has_failed && *address < function->end && starts_name(tables, level->name);
}

size_t go_levels_at(const struct go_tables *tables, const struct go_function *function,
                    uint64_t address, struct go_level *levels, size_t capacity) {
    int32_t callee = INT32_MAX;
    for (size_t count = 0; count < capacity; count++) {
        levels[count] = level_at(tables, function, address);
        int32_t index = go_value_at(tables, function, function->inlined_at, address);
        if (index < 0)
            return count + 1;
        if (index >= callee || // a caller's entry comes first
            !read_inlined_call(tables, function, index, &levels[count], &address))
            break;
        callee = index;
    }
    // The line that is known would be some other function's.
    levels[0] = (struct go_level){function->name, function->first_line, 0, UINT32_MAX};
    return 1;
}

void go_string(const struct go_tables *tables, struct go_part part, uint32_t offset, char *text,
               size_t capacity) {
    enum { PIECE_BYTES = 128 };
    size_t used = 0, bytes;
    do {
        struct cursor piece = fetch(tables, part, (uint64_t)offset + used, text + used,
                                    MIN(PIECE_BYTES, capacity - 1 - used));
        bytes = strnlen(text + used, cursor_left(&piece));
        used += bytes;
    } while (bytes == PIECE_BYTES);
    text[used] = '\0';
}
