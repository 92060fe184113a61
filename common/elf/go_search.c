#include "common/elf/go_search.h"

#include <string.h>
#include <sys/param.h>

#include "common/cursor.h"

enum {
    PIECE_BYTES = 4096,
    MOST_SEARCHED_BYTES = 256 << 20,
    MOST_FUNCTIONS = 1 << 23, // which bounds each loop over them
    // Go's linker puts the build information first, and others put it before Go's plain data.
    INFORMATION_REACH_BYTES = 512 << 10,
};

// The words of the runtime's moduledata. A slice takes three.
enum {
    AT_HEADER = 0,
    AT_NAMES = 1,
    AT_UNITS = 4,
    AT_FILES = 7,
    AT_VALUES = 10,
    AT_FUNCTIONS = 13,
    AT_INDEX = 16,
    AT_CODE_END = 21,
    AT_TEXT = 22,
    AT_OLD_FUNCTION_DATA = 38,
    AT_FUNCTION_DATA = 40,
    MODULE_WORDS = 48,
};

static const uint32_t MAGIC_OF_1_18 = 0xfffffff0, MAGIC_OF_1_20 = 0xfffffff1;

void go_image_add_segment(struct go_image *image, uint32_t type, uint32_t flags,
                          struct go_part file_bytes) {
    if (type == PT_NOTE && image->note_count < MOST_GO_SEGMENTS)
        image->notes[image->note_count++] = file_bytes;
    if (type == PT_LOAD && (flags & PF_W) && image->data_count < MOST_GO_SEGMENTS)
        image->data[image->data_count++] = file_bytes;
}

static struct cursor fetch(const struct go_image *image, uint64_t address, void *room,
                           uint64_t bytes) {
    return cursor_over(room, memory_read(image->memory, room, (uintptr_t)address, (size_t)bytes));
}

// The mark is aligned, so none straddles two pieces.
static bool has_mark(const struct go_image *image, uint64_t start, uint64_t bytes, const char *mark,
                     size_t mark_bytes) {
    uint8_t room[PIECE_BYTES];
    for (uint64_t done = 0; done < bytes; done += sizeof room) {
        struct cursor piece = fetch(image, start + done, room, MIN(sizeof room, bytes - done));
        if (memmem(room, cursor_left(&piece), mark, mark_bytes))
            return true;
    }
    return false;
}

bool go_image_has_note(const struct go_image *image) {
    for (size_t i = 0; i < image->note_count; i++)
        if (has_mark(image, image->notes[i].address, MIN(image->notes[i].bytes, PIECE_BYTES),
                     "\4\0\0\0Go\0\0", 8))
            return true;
    return false;
}

bool go_image_is_go(const struct go_image *image) {
    static const char MARK[] = "\xff Go buildinf:";
    bool is_go = go_image_has_note(image);
    if (is_go || image->data_count == 0)
        return is_go;
    struct go_part last = image->data[image->data_count - 1];
    uint64_t reach = MIN(last.bytes, INFORMATION_REACH_BYTES), end = last.address + last.bytes;
    uint64_t tail = (end - reach) & ~UINT64_C(15);
    return (reach < last.bytes && has_mark(image, last.address, 64, MARK, sizeof MARK - 1)) ||
           has_mark(image, tail, end - tail, MARK, sizeof MARK - 1);
}

static struct go_part slice_at(const struct go_image *image, const uint64_t *words, size_t at,
                               size_t item_bytes) {
    return (struct go_part){words[at] - image->bias, words[at + 1] * item_bytes};
}

// Since Go 1.26 it follows the functions, which identifies its word even if fields are added.
static uint64_t find_function_data(const uint64_t *words) {
    enum { MOST_PADDING_BYTES = 64 };
    for (size_t at = AT_FUNCTION_DATA; at < MODULE_WORDS; at++)
        if (words[at] - words[AT_FUNCTIONS] - words[AT_FUNCTIONS + 1] < MOST_PADDING_BYTES)
            return words[at];
    return words[AT_FUNCTION_DATA];
}

static bool read_module(const struct go_image *image, uint64_t address, struct go_tables *tables) {
    uint8_t room[MODULE_WORDS * sizeof(uint64_t)];
    uint64_t words[MODULE_WORDS];
    struct cursor module = fetch(image, address, room, MODULE_WORDS * image->word_bytes);
    for (size_t i = 0; i < MODULE_WORDS; i++)
        words[i] = cursor_unsigned(&module, image->word_bytes);
    struct cursor header = fetch(image, words[AT_HEADER] - image->bias, room, 16);
    uint64_t magic = cursor_unsigned(&header, 6);
    uint8_t instruction_bytes = cursor_byte(&header), word_bytes = cursor_byte(&header);
    uint64_t count = cursor_unsigned(&header, image->word_bytes);
    if ((magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || word_bytes != image->word_bytes ||
        count == 0 || count > MOST_FUNCTIONS || words[AT_INDEX + 1] != count + 1)
        return false;
    bool is_new = magic == MAGIC_OF_1_20;
    *tables = (struct go_tables){
        .memory = image->memory,
        .names = slice_at(image, words, AT_NAMES, 1),
        .units = slice_at(image, words, AT_UNITS, 4),
        .files = slice_at(image, words, AT_FILES, 1),
        .values = slice_at(image, words, AT_VALUES, 1),
        .functions = slice_at(image, words, AT_FUNCTIONS, 1),
        .text = words[AT_TEXT] - image->bias,
        .function_data =
            (is_new ? find_function_data(words) : words[AT_OLD_FUNCTION_DATA]) - image->bias,
        .bias = image->bias,
        .function_count = (uint32_t)count,
        .instruction_bytes = instruction_bytes,
        .has_first_lines = is_new};
    // If a linker has moved parts of the code apart, the tables' offsets are not distances.
    struct cursor last = fetch(image, tables->functions.address + count * 8, room, 4);
    return words[AT_TEXT] + cursor_unsigned(&last, 4) == words[AT_CODE_END];
}

// The names follow the header closely, and their slice is full.
static bool may_be_module(struct cursor words, size_t word_bytes) {
    enum { MOST_HEADER_BYTES = 256 };
    uint64_t header = cursor_unsigned(&words, word_bytes);
    if (cursor_unsigned(&words, word_bytes) - header - 1 >= MOST_HEADER_BYTES)
        return false;
    uint64_t length = cursor_unsigned(&words, word_bytes);
    return length > 0 && cursor_unsigned(&words, word_bytes) == length;
}

bool go_image_find_tables(const struct go_image *image, struct go_tables *tables) {
    uint8_t room[PIECE_BYTES + 4 * sizeof(uint64_t)];
    uint64_t searched_bytes = 0;
    for (size_t i = image->data_count; i-- > 0;) {
        struct go_part data = image->data[i];
        for (uint64_t done = -data.address % image->word_bytes;
             done < data.bytes && (searched_bytes += PIECE_BYTES) <= MOST_SEARCHED_BYTES;
             done += PIECE_BYTES) {
            struct cursor piece =
                fetch(image, data.address + done, room, MIN(sizeof room, data.bytes - done));
            if (cursor_left(&piece) == 0)
                break;
            for (; cursor_left(&piece) > 0; cursor_take(&piece, image->word_bytes))
                if (may_be_module(piece, image->word_bytes) &&
                    read_module(image, data.address + done + (size_t)(piece.at - room), tables))
                    return true;
        }
    }
    return false;
}
