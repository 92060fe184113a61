// Turns a str into UTF-8.
#include "common/runtimes/python/reader.h"
#include "machine.h"

enum { USUAL_TEXT_BYTES = 32, LONGEST_CHARACTER_BYTES = 4 };

struct iovec python_string_piece(const struct python_layout *layout, uintptr_t address) {
    size_t head_bytes = layout->at.ascii_text;
    return (struct iovec){(void *)address,
                          snapshot_reach(address, head_bytes, head_bytes + USUAL_TEXT_BYTES)};
}

static size_t put_character(uint8_t *to, uint32_t character) {
    // Python keeps a stray byte of a file's name as a surrogate.
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *to = (uint8_t)character;
        return 1;
    }
    size_t bytes = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = bytes - 1; i > 0; i--, character >>= 6)
        to[i] = (uint8_t)(0x80 | (character & 0x3f));
    *to = (uint8_t)(0xf00U >> bytes | character);
    return bytes;
}

static size_t encode(uint8_t *to, const uint8_t *characters, size_t count, size_t width) {
    size_t bytes = 0;
    for (; count > 0 && bytes + LONGEST_CHARACTER_BYTES <= MOST_RUNTIME_STRING_BYTES; count--) {
        uint32_t character = 0;
        for (size_t i = 0; i < width; i++)
            character |= (uint32_t)*characters++ << 8 * i;
        bytes += put_character(to + bytes, character);
    }
    return bytes;
}

static const uint8_t *fetch(struct python_reader *reader, uintptr_t address, size_t bytes) {
    uint8_t *buffer = reader->memo->buffer;
    if (bytes <= MOST_PIECE_BYTES)
        return snapshot_peek(reader->snapshot, address, bytes);
    return snapshot_read_once(reader->snapshot, buffer, address, bytes) ? buffer : NULL;
}

// An instance of a subclass of str keeps its characters apart. They are not read in place, since a
// glance does not notice when they change.
static const uint8_t *fetch_of_subclass(struct python_reader *reader, uintptr_t address,
                                        const uint8_t *string, struct python_characters *text) {
    enum { IS_SUBCLASS_OF_STR = 1 << 28 };
    const struct python_layout *layout = reader->layout;
    struct snapshot *snapshot = reader->snapshot;
    uintptr_t flags = word_in(string, layout->at.type) + python_offset(layout, PYTHON_TYPE_FLAGS);
    *text = python_decode_string(layout, string, false);
    if (snapshot->source.in_place || !(snapshot_word(snapshot, flags) & IS_SUBCLASS_OF_STR))
        return NULL;
    return fetch(reader, snapshot_word(snapshot, address + text->start), text->count * text->width);
}

// Returns the number of bytes.
static size_t copy_text(struct python_reader *reader, uintptr_t address, uint8_t *to) {
    size_t piece_bytes = python_string_piece(reader->layout, address).iov_len;
    const uint8_t *string = snapshot_peek(reader->snapshot, address, piece_bytes);
    if (!string)
        return 0;
    struct python_characters text = python_characters_of(reader->layout, string);
    size_t bytes = text.count * text.width;
    const uint8_t *characters;
    if (word_in(string, reader->layout->at.type) != reader->layout->string_type)
        characters = fetch_of_subclass(reader, address, string, &text);
    else if (text.start + bytes <= piece_bytes)
        characters = string + text.start;
    else
        characters = fetch(reader, address + text.start, bytes);
    if (!characters)
        return 0;
    if (!text.is_ascii)
        return encode(to, characters, text.count, text.width);
    arch_copy(to, characters, text.count);
    return text.count;
}

struct runtime_text python_add_string(struct python_reader *reader, uintptr_t address) {
    struct runtime_reading *reading = reader->reading;
    struct runtime_text text = {(uint16_t)reading->text_bytes, 0};
    if (reading->text_bytes + MOST_RUNTIME_STRING_BYTES <= MOST_RUNTIME_TEXT_BYTES)
        text.bytes = (uint16_t)copy_text(reader, address, (uint8_t *)reading->text + text.at);
    reading->text_bytes += text.bytes;
    return text;
}

bool python_text_is(const struct python_reader *reader, struct runtime_text text,
                    const char *word) {
    size_t same = 0;
    while (same < text.bytes && word[same] && word[same] == reader->reading->text[text.at + same])
        same++;
    return same == text.bytes && !word[same];
}
