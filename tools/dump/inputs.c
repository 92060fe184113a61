#include "dump/inputs.h"

#include <elf.h>
#include <limits.h>
#include <string.h>

#include "base/log_file.h"
#include "base/output.h"
#include "base/text.h"
#include "profile/model/paths.h"

static void protect_logs(const char *output_path, const text_array *logs) {
    ARRAY_FOR_EACH(path, logs)
        if (is_same_file(output_path, *path))
            fail_usage("-o %s would overwrite the input %s", output_path, *path);
}

static bool is_elf_file(const char *path) {
    char magic[SELFMAG];
    return file_read_start(path, magic, sizeof magic) && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

void inputs_protect_files(const char *path, const text_array *logs, const text_array *base_logs) {
    if (!path)
        return;
    protect_logs(path, logs);
    protect_logs(path, base_logs);
    if (looks_like_log(path))
        fail_usage("-o %s would overwrite a log; to read it, leave out -o", path);
    if (is_elf_file(path))
        fail_usage("-o %s would overwrite a program, a library or a debug file; pick another name",
                   path);
}

void inputs_protect_sources(const char *output_path, const struct source_paths *paths,
                            const struct profile *profile) {
    char path[PATH_MAX];
    if (!output_path || !realpath(output_path, path))
        return;
    const char *name = text_from(text_base_name(path));
    // In a tree that has moved, the file's name has to do.
    bool have_moved = paths->moved_trees.count > 0 || paths->sysroot[0];
    ARRAY_FOR_EACH(frame, &profile->frames)
        if (strcmp(text_base_name(frame->file), name) == 0 &&
            (have_moved || is_same_file(path, frame->file) ||
             is_same_file(path, path_before_cleaning(frame->file))))
            fail_usage("-o %s would overwrite the source file %s; pick another name", output_path,
                       frame->file);
}
