#include "base/log_file.h"

#include <fcntl.h>
#include <libprof/log_format.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_start(const char *path, void *start, size_t bytes) {
    struct stat file;
    int descriptor =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    memset(start, 0, bytes);
    bool is_read = read(descriptor, start, bytes) > 0;
    close(descriptor);
    return is_read;
}

bool log_file_read_run(const char *path, uint64_t *run_id) {
    uint8_t header[LOG_HEADER_BYTES];
    if (!file_read_start(path, header, sizeof header))
        return false;
    *run_id = log_get_fixed(header + LOG_AT_RUN_ID, 8);
    return memcmp(header, LOG_MAGIC, LOG_MAGIC_BYTES) == 0;
}
