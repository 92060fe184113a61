#include "run/ending.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log/chunk.h"

enum { FIELD_COUNT = 5, CHUNK_BYTES = LOG_HEADER_BYTES + 2 + FIELD_COUNT * LOG_MAX_VARINT_BYTES };

static size_t encode(uint8_t *chunk, const struct launch *launch, const struct child_end *end,
                     bool is_only_log) {
    const uint64_t fields[FIELD_COUNT] = {end->seen_ns - launch->start_monotonic_ns,
                                          (uint64_t)end->pid, (uint64_t)end->status, end->cpu_ns,
                                          is_only_log ? LOG_CHILD_COUNTED : 0};
    uint8_t *record = chunk + LOG_HEADER_BYTES, *at = record + 2;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        at = log_put_varint(at, fields[i]);
    size_t bytes = (size_t)(at - record);
    record[0] = LOG_RECORD_CHILD_END;
    record[1] = (uint8_t)(bytes - 2);
    return log_chunk_seal(
        chunk, &(struct chunk_header){LOG_CODEC_NONE, 0, launch->run_id, 0, bytes, bytes});
}

// Beyond the limit on a file's size, a write would kill us.
static bool has_room(int descriptor) {
    struct stat file;
    struct rlimit limit;
    return fstat(descriptor, &file) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (rlim_t)file.st_size + CHUNK_BYTES <= limit.rlim_cur;
}

// Takes a torn chunk off again, unless a recording process holds its lock and may append behind it.
static bool take_back(int descriptor, ssize_t written) {
    struct stat file;
    off_t end = lseek(descriptor, 0, SEEK_CUR);
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &file) == 0 &&
           file.st_size == end && ftruncate(descriptor, end - written) == 0;
}

void ending_append(const char *path, const struct launch *launch, const struct child_end *end,
                   bool is_only_log) {
    uint8_t chunk[CHUNK_BYTES];
    size_t bytes = encode(chunk, launch, end, is_only_log);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    ssize_t written = has_room(descriptor) ? write(descriptor, chunk, bytes) : 0;
    if (written > 0 && (size_t)written < bytes)
        take_back(descriptor, written);
    close(descriptor);
}
