// The parts of one read of a Python thread. Safe in signal context.
#ifndef COMMON_RUNTIMES_PYTHON_READER_H
#define COMMON_RUNTIMES_PYTHON_READER_H

#include "common/runtimes/python/python.h"

// A line table may take the address of another of the same size, for code of the same name at the
// same place. From 3.10 on, the compiler leaves a hash of the whole table in its head. A table that
// has none, as from a .pyc file, is told apart by so much of its start.
enum { TELLING_TABLE_BYTES = 64 };

enum { FIRST_ENTRY_OWNER = 3, LAST_OWNER = 4, MOST_STEPS = 3 * MOST_RUNTIME_FRAMES };

struct python_frame {
    uintptr_t previous, code, instruction;
    uint32_t copy_index;
    uint8_t owner;
    bool is_entry;
};

struct python_reader {
    const struct python_layout *layout;
    struct python_memo *memo;
    struct runtime_reading *reading;
    struct snapshot *snapshot;
    uintptr_t outermost_frame; // so far
    size_t decoded_bytes;      // of line tables, so far
};

// frames.c: adds the frames from a thread state's `current` field outwards, or none and is false.
bool python_add_frames(struct python_reader *reader, uintptr_t current);

// code.c: NULL unless a code object is there. Its text is added, so there must be room for a frame.
const struct python_code *python_code_at(struct python_reader *reader, uintptr_t address);

// lines.c: the line of the instruction at this offset in bytes, or 0.
uint32_t python_line_of(struct python_reader *reader, const struct python_code *code,
                        uint32_t offset);

// strings.c: the piece that is read first of a str, and its text, which is empty for anything else.
struct iovec python_string_piece(const struct python_layout *layout, uintptr_t address);
struct runtime_text python_add_string(struct python_reader *reader, uintptr_t address);
bool python_text_is(const struct python_reader *reader, struct runtime_text text, const char *word);

// attributes.c: the address of an instance's own attribute, or 0.
uintptr_t python_attribute_of(struct python_reader *reader, uintptr_t object, const char *name);

// Compiled code may hold a reference with flags in its low bits.
static inline uintptr_t python_untagged(uintptr_t reference) { return reference & ~(uintptr_t)3; }

// From the head of a line table. It is -1 until Python has computed it.
static inline uintptr_t python_hash_of_table(const struct python_layout *layout,
                                             const uint8_t *table) {
    return word_in(table, python_offset(layout, PYTHON_BYTES_HASH));
}

static inline void python_decode_frame(const struct python_layout *layout, const uint8_t *bytes,
                                       struct python_frame *frame) {
    frame->previous = word_in(bytes, layout->at.previous_frame);
    frame->code = python_untagged(word_in(bytes, layout->at.code));
    frame->instruction = word_in(bytes, layout->at.instruction);
    frame->copy_index = layout->at.copy_index ? int_in(bytes, layout->at.copy_index) : 0;
    frame->owner = layout->at.owner ? bytes[layout->at.owner] : 0;
    frame->is_entry = layout->at.is_entry && bytes[layout->at.is_entry];
}

// As many of a str's characters as a frame can show.
struct python_characters {
    size_t start, count, width; // the first and the last in bytes
    bool is_ascii;
};

// From the head of a str. Unless it is compact, only a pointer to its characters is at `start`.
static inline struct python_characters
python_decode_string(const struct python_layout *layout, const uint8_t *string, bool is_compact) {
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    uint32_t state = int_in(string, layout->at.string_state) >>
                     (layout->is_free_threaded && layout->minor >= 14 ? 8 : 2);
    size_t width = state & WIDTH, count = word_in(string, python_offset(layout, PYTHON_SIZE));
    if (((state & IS_COMPACT) != 0) != is_compact || (width != 1 && width != 2 && width != 4))
        count = 0;
    size_t more_words = is_compact && (state & IS_ASCII) ? 0 : layout->minor < 12 ? 3 : 2;
    return (struct python_characters){layout->at.ascii_text + more_words * sizeof(uintptr_t),
                                      count < MOST_RUNTIME_STRING_BYTES ? count
                                                                        : MOST_RUNTIME_STRING_BYTES,
                                      width, (state & IS_ASCII) != 0};
}

// From the head of an object. Anything but a plain str has none.
static inline struct python_characters python_characters_of(const struct python_layout *layout,
                                                            const uint8_t *string) {
    struct python_characters text = python_decode_string(layout, string, true);
    if (word_in(string, layout->at.type) != layout->string_type)
        text.count = 0;
    return text;
}

#endif
