// Recognises a log by the start of its file. Pipes and devices are never opened.
#ifndef BASE_LOG_FILE_H
#define BASE_LOG_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// False unless `path` is a regular file with something to read. What it lacks is filled with zeros.
bool file_read_start(const char *path, void *start, size_t bytes);

// Returns false unless `path` is a regular file that starts as a log does.
bool log_file_read_run(const char *path, uint64_t *run_id);

static inline bool looks_like_log(const char *path) {
    return log_file_read_run(path, &(uint64_t){0});
}

#endif
