// From an offset in code to a position in the source, and from that to a line.
#include <sys/param.h>

#include "common/runtimes/node/reader.h"

enum { BLOCK_CHARACTERS = NODE_BUFFER_BYTES / 2 };

// Counts a word at a time, since a bundled program is megabytes long.
static uint32_t count_newlines(const uint8_t *text, size_t bytes, uint32_t width) {
    const uintptr_t ones = width == 1 ? UINTPTR_MAX / UINT8_MAX : UINTPTR_MAX / UINT16_MAX;
    const uint32_t bits = 8 * width;
    const uintptr_t low_bits = ~(ones << (bits - 1));
    uint32_t count = 0;
    size_t at = 0;
    for (; at + SLOT_BYTES <= bytes; at += SLOT_BYTES) {
        uintptr_t word = word_in(text, at) ^ ones * '\n';
        uintptr_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits) >> (bits - 1);
        count += (uint32_t)(zeros * ones >> (8 * SLOT_BYTES - bits));
    }
    for (; at < bytes; at += width)
        count += text[at] == '\n' && (width == 1 || text[at + 1] == 0);
    return count;
}

// The range is no longer than a block.
static bool add_newlines(struct node_reader *reader, uintptr_t source, uint32_t from, uint32_t to,
                         uint64_t *count) {
    for (struct node_run run; from < to; from += run.count) {
        if (!node_string_run(reader, source, from, &run))
            return false;
        run.count = MIN(run.count, to - from);
        size_t bytes = (size_t)run.count * run.width;
        if (!node_fill_buffer(reader, run.address, bytes))
            return false;
        *count += count_newlines(reader->memo->buffer, bytes, run.width);
    }
    return true;
}

// A script's blocks have neighbouring entries, so that they do not push each other out.
static uint64_t *line_count_of(struct node_reader *reader, uint64_t key) {
    return reader->memo->line_counts[key % KNOWN_NODE_NUMBERS];
}

// A script may be given a negative offset, so that the lines of a wrapper come before line 1.
static uint32_t line_after(const struct node_script *script, uint64_t newlines) {
    uint32_t line = script->first_line + (uint32_t)newlines;
    return line > INT32_MAX ? 0 : line;
}

uint32_t node_line_of(struct node_reader *reader, const struct node_script *script,
                      uint32_t position) {
    uint64_t key = hash_number(script->fingerprint, position), count;
    if (node_recall(reader, key, &count))
        return line_after(script, count);
    if (position > node_string_length(reader, script->source))
        return 0;
    uint32_t last = position / BLOCK_CHARACTERS, block = last;
    uint64_t first_key = script->fingerprint;
    while (block > 0 && line_count_of(reader, first_key + block)[0] != first_key + block)
        block--;
    count = block > 0 ? line_count_of(reader, first_key + block)[1] : 0;
    while (block < last) {
        uint32_t from = block++ * BLOCK_CHARACTERS;
        if (!add_newlines(reader, script->source, from, from + BLOCK_CHARACTERS, &count))
            return 0;
        line_count_of(reader, first_key + block)[0] = first_key + block;
        line_count_of(reader, first_key + block)[1] = count;
    }
    if (!add_newlines(reader, script->source, last * BLOCK_CHARACTERS, position, &count))
        return 0;
    node_remember(reader, key, count);
    return line_after(script, count);
}

struct table_cursor {
    uintptr_t next, end;
    size_t at, buffered;
};

static bool read_number(struct node_reader *reader, struct table_cursor *cursor, uint64_t *number) {
    enum { PIECE_BYTES = 2048 };
    *number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (cursor->at == cursor->buffered) {
            cursor->at = 0;
            cursor->buffered = MIN(cursor->end - cursor->next, (uintptr_t)PIECE_BYTES);
            if (!cursor->buffered || !node_fill_buffer(reader, cursor->next, cursor->buffered))
                return false;
            cursor->next += cursor->buffered;
        }
        uint8_t byte = reader->memo->buffer[cursor->at++];
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

// Each entry has the step in the code, with flags in its low bits, and the step in the source, with
// its sign in the lowest bit. The code begins at -1, which stands for the function's entry.
uint64_t node_position_at(struct node_reader *reader, uintptr_t table, uint32_t offset,
                          uint64_t key) {
    uint64_t position;
    key = hash_number(hash_number(key, table), offset);
    if (node_recall(reader, key, &position))
        return position;
    struct table_cursor cursor; // an initialiser would call memset
    cursor.at = cursor.buffered = 0;
    uint32_t bytes = node_array(reader, table, &cursor.next);
    cursor.end = cursor.next + bytes;
    position = 0;
    for (uint64_t reached = 0, code_step, source_step;
         cursor.at < cursor.buffered || cursor.next != cursor.end;) {
        if (!read_number(reader, &cursor, &code_step) ||
            !read_number(reader, &cursor, &source_step))
            return 0;
        reached += code_step >> reader->version->position_flag_bits;
        if (reached > offset + UINT64_C(1))
            break;
        position += source_step >> 1 ^ -(source_step & 1);
    }
    node_remember(reader, key, position);
    return position;
}
