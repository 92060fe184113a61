#include "recorder/modules/image_lines.h"

#include <stdlib.h>

#include "common/elf/go_tables.h"

enum {
    FIRST_CAPACITY = 256,
    MOST_NOTED_FRAMES = 1 << 17,

    // With these a record fits in the stream's buffer.
    MOST_LEVELS = 32,
    LONGEST_NAME_BYTES = 2048,
    LONGEST_PATH_BYTES = 1024,
};

struct noted_frames {
    size_t count, capacity;
    uintptr_t addresses[];
};

void image_lines_note_frame(struct image *image, uintptr_t address) {
    struct noted_frames *noted = image->unlined_frames;
    size_t count = noted ? noted->count : 0;
    if (!unwind_tables_are_go(image->tables) || count == MOST_NOTED_FRAMES)
        return;
    if (!noted || count == noted->capacity) {
        size_t capacity = noted ? 2 * count : FIRST_CAPACITY;
        if (!(noted = realloc(noted, sizeof *noted + capacity * sizeof address)))
            return;
        noted->capacity = capacity;
        image->unlined_frames = noted;
    }
    noted->addresses[count] = address;
    noted->count = count + 1;
}

static void write_level(struct stream *stream, const struct go_tables *tables,
                        const struct go_level *level) {
    char name[LONGEST_NAME_BYTES], path[LONGEST_PATH_BYTES];
    go_string(tables, tables->names, level->name, name, sizeof name);
    go_string(tables, tables->files, level->file, path, sizeof path);
    record_text(stream, name);
    record_text(stream, path);
    record_number(stream, level->line);
    record_text(stream, path);
    record_number(stream, level->first_line);
}

static void write_address(const struct image *image, const struct go_tables *tables,
                          uintptr_t address) {
    struct stream *stream = image->set->stream;
    struct go_function function;
    struct go_level levels[MOST_LEVELS];
    if (!go_function_at(tables, address, &function))
        return;
    size_t count = go_levels_at(tables, &function, address, levels, MOST_LEVELS);
    record_begin(stream, LOG_RECORD_LINES);
    record_number(stream, image->log_id);
    record_number(stream, address);
    record_number(stream, function.start);
    record_number(stream, count);
    while (count > 0)
        write_level(stream, tables, &levels[--count]);
    record_end(stream);
}

void image_lines_write(const struct image *image) {
    const struct noted_frames *noted = image->unlined_frames;
    const struct go_tables *tables = noted ? unwind_tables_go(image->tables) : NULL;
    for (size_t i = 0; tables && i < noted->count; i++)
        write_address(image, tables, noted->addresses[i]);
}

void image_lines_forget_frames(struct image *image) {
    free(image->unlined_frames);
    image->unlined_frames = NULL;
}
