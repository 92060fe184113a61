#include "analysis/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "profile/model/paths.h"

enum { LONGEST_LINE_BYTES = 400, LARGEST_SOURCE_BYTES = 64 << 20, TAB_COLUMNS = 4 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Files of the kernel's, such as those in /proc, have no size, and reading some of them blocks.
static bool is_source_file(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0 &&
           status->st_size <= LARGEST_SOURCE_BYTES;
}

// Returns the place where the user says that a copy is, or NULL.
static const char *find_copy(const struct source_paths *paths, const char *path,
                             struct stat *status) {
    ARRAY_FOR_EACH(tree, &paths->moved_trees) {
        size_t length = strlen(tree->old_folder);
        const char *rest = NULL;
        if (text_starts_with(path, tree->old_folder) && path[length] == '/')
            rest = path + length + 1;
        else if (path[0] != '/' && strcmp(tree->old_folder, ".") == 0)
            rest = path;
        const char *moved = rest ? raw_format("%s/%s", tree->new_folder, rest) : NULL;
        if (moved && is_source_file(moved, status))
            return moved;
    }
    const char *in_sysroot = raw_format("%s/%s", paths->sysroot, path);
    return paths->sysroot[0] && is_source_file(in_sysroot, status) ? in_sysroot : NULL;
}

static bool read_lines(struct source_file *file, const char *path, size_t size) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    file->bytes = allocate(size + 1, 1);
    size = fread(file->bytes, 1, size, stream);
    fclose(stream);
    ARRAY_PUSH(&file->line_starts, text_starts_with(file->bytes, BYTE_ORDER_MARK) ? 3 : 0);
    for (uint32_t at = 1; at <= size; at++)
        if (file->bytes[at - 1] == '\n' || at == size)
            ARRAY_PUSH(&file->line_starts, at);
    return true;
}

static enum source_state load(const struct sources *sources, const char *path,
                              struct source_file *file) {
    struct stat status;
    const char *copy = find_copy(sources->paths, path, &status);
    if (!copy && !is_source_file(path, &status))
        return SOURCE_MISSING;
    // A copy's date only tells when it was copied.
    uint64_t mtime_ns =
        (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    if (!copy && mtime_ns > sources->profile->start_unix_ns)
        return SOURCE_CHANGED;
    return read_lines(file, copy ? copy : path, (size_t)status.st_size) ? SOURCE_FOUND
                                                                        : SOURCE_MISSING;
}

const struct source_file *sources_find(struct sources *sources, const char *path) {
    uint32_t *index = map_slot(&sources->index, text_key(path), 0);
    if (*index == NONE) {
        struct source_file *file = allocate(1, sizeof *file);
        file->state = load(sources, path, file);
        const char *raw_path = path_before_cleaning(path);
        if (file->state == SOURCE_MISSING && raw_path != path)
            file->state = load(sources, raw_path, file);
        *index = ARRAY_PUSH(&sources->files, file);
    }
    return sources->files.items[*index];
}

void sources_deinit(struct sources *sources) {
    ARRAY_FOR_EACH(file, &sources->files) {
        free((*file)->bytes);
        free((*file)->line_starts.items);
        free(*file);
    }
    free(sources->files.items);
    map_deinit(&sources->index);
}

const char *source_line(const struct source_file *file, uint32_t number) {
    if (number == 0 || number >= file->line_starts.count)
        return NULL;
    char text[LONGEST_LINE_BYTES + TAB_COLUMNS];
    size_t length = 0;
    const uint32_t *starts = file->line_starts.items;
    for (uint32_t at = starts[number - 1]; at < starts[number] && length < LONGEST_LINE_BYTES;
         at++) {
        char character = file->bytes[at];
        text[length++] = (char)(isspace((unsigned char)character) ? ' ' : character);
        while (character == '\t' && length % TAB_COLUMNS != 0)
            text[length++] = ' ';
    }
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return text_from_bytes(text, length);
}

const char *source_statement(const struct source_file *file, uint32_t number) {
    const char *line = source_line(file, number);
    return line ? line + strspn(line, " ") : "";
}

const char *source_problem(enum source_state state, const char *path) {
    if (state == SOURCE_CHANGED)
        return text_format("%s was modified after the run, so its text is not shown.", path);
    if (state == SOURCE_MISSING)
        return text_format(
            "%s is not here. If the source tree has moved, pass --source-map OLD=NEW.", path);
    return text_from("");
}
