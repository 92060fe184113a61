// Decodes line tables, which have had three formats. CPython describes them in
// Objects/lnotab_notes.txt and InternalDocs/code_objects.md.
#include "common/hash.h"
#include "common/runtimes/python/reader.h"

// These bound the handler's time, for one table and for one read. Beyond them there is no line.
enum { MOST_TABLE_BYTES = 256 * 1024, MOST_DECODED_BYTES = 16 << 20 };

struct table {
    struct python_reader *reader;
    uintptr_t next;
    uint32_t left; // from `next` on
    const uint8_t *at, *end;
    bool has_ended;
};

static bool refill(struct table *table) {
    uint8_t *buffer = table->reader->memo->buffer;
    size_t capacity = sizeof table->reader->memo->buffer;
    uint32_t bytes = table->left < capacity ? table->left : (uint32_t)capacity;
    if (bytes == 0 || !snapshot_read_once(table->reader->snapshot, buffer, table->next, bytes))
        return false;
    table->reader->decoded_bytes += bytes;
    table->next += bytes;
    table->left -= bytes;
    table->at = buffer;
    table->end = buffer + bytes;
    return true;
}

static inline uint8_t next_byte(struct table *table) {
    if (table->at == table->end && !refill(table)) {
        table->has_ended = true;
        return 0;
    }
    return *table->at++;
}

static uint32_t next_signed_byte(struct table *table) { return (next_byte(table) ^ 0x80U) - 0x80U; }

static uint32_t next_signed_varint(struct table *table) {
    uint32_t value = 0, byte = 0x40;
    for (unsigned shift = 0; shift < 32 && (byte & 0x40); shift += 6) {
        byte = next_byte(table);
        value |= (byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

// Pairs of steps in the bytecode and in the source. The last line lasts to the end.
static uint32_t line_in_3_9(struct table *table, uint32_t line, uint32_t offset) {
    for (uint32_t start = next_byte(table); !table->has_ended && start <= offset;
         start += next_byte(table))
        line += next_signed_byte(table);
    return line;
}

// Pairs of a length and a step. Code without a line counts for the line before it, here and below.
static uint32_t line_in_3_10(struct table *table, uint32_t line, uint32_t offset) {
    for (uint32_t end = 0; end <= offset && !table->has_ended;) {
        end += next_byte(table);
        uint32_t step = next_signed_byte(table);
        line += step == (uint32_t)INT8_MIN ? 0 : step;
    }
    return table->has_ended ? 0 : line;
}

// Only an entry's first byte has the top bit set, and holds its form and its length.
static uint32_t line_in_3_11(struct table *table, uint32_t line, uint32_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    for (uint32_t end = 0; end <= offset && !table->has_ended;) {
        uint32_t byte = next_byte(table), form = byte >> 3 & 15;
        if (byte < 0x80)
            continue;
        end += 2 * ((byte & 7) + 1);
        if (form == NO_COLUMNS || form == LONG)
            line += next_signed_varint(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
    }
    return table->has_ended ? 0 : line;
}

static uint32_t decode(struct python_reader *reader, const struct python_code *code,
                       uint32_t offset) {
    uint32_t bytes = code->line_table_bytes, minor = reader->layout->minor;
    struct table table;
    table.reader = reader;
    table.next = code->line_table;
    table.left = bytes < MOST_TABLE_BYTES ? bytes : MOST_TABLE_BYTES;
    table.at = table.end = NULL;
    table.has_ended = false;
    uint32_t line = minor == 9    ? line_in_3_9(&table, code->first_line, offset)
                    : minor == 10 ? line_in_3_10(&table, code->first_line, offset)
                                  : line_in_3_11(&table, code->first_line, offset);
    bool is_cut = table.has_ended && table.next != code->line_table + bytes;
    return is_cut || line > INT32_MAX ? 0 : line;
}

uint32_t python_line_of(struct python_reader *reader, const struct python_code *code,
                        uint32_t offset) {
    uint64_t key = hash_number(hash_number(code->fingerprint, offset), 0);
    struct python_memo *memo = reader->memo;
    struct python_line *set = memo->lines[key % PYTHON_LINE_SETS];
    for (size_t i = 0; i < PYTHON_LINES_PER_SET; i++)
        if (set[i].key == key)
            return (uint32_t)set[i].line;
    if (reader->decoded_bytes > MOST_DECODED_BYTES)
        return 0;
    struct python_line *known = &set[memo->decoded_lines++ % PYTHON_LINES_PER_SET];
    known->key = 0; // a fork may copy the memo at any moment
    atomic_signal_fence(memory_order_seq_cst);
    known->line = decode(reader, code, offset);
    atomic_signal_fence(memory_order_seq_cst);
    known->key = key;
    return (uint32_t)known->line;
}
