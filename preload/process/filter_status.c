#include "process/filter_status.h"

#include <fcntl.h>
#include <string.h>

#include "channel/sys.h"

enum { PATH_BYTES = 48 };

// A line that begins with the label goes on with the number.
struct field {
    const char *label;
    uint32_t *number;
};

static void take_line(const char *line, const struct field *field) {
    while (field->label && strncmp(line, field->label, strlen(field->label)) != 0)
        field++;
    if (!field->label)
        return;
    for (line += strlen(field->label); *line >= '0' && *line <= '9'; line++)
        *field->number = 10 * *field->number + (uint32_t)(*line - '0');
}

// A list of groups makes a file as long as it likes, so only the start of each line is kept.
static bool read_fields(const char *path, const struct field *fields) {
    long file = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), bytes;
    if (file < 0)
        return false;
    char text[2048] = "", line[32];
    for (size_t length = 0; (bytes = SYS(read, file, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + bytes; at++) {
            if (*at == '\n') {
                line[length] = '\0';
                take_line(line, fields);
                length = 0;
            } else if (length < sizeof line - 1) {
                line[length++] = *at;
            }
        }
    }
    SYS(close, file);
    return bytes == 0;
}

// Returns the end.
static char *put_number(char *at, uint32_t number) {
    char digits[12] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return stpcpy(at, first);
}

bool filter_status_read(const char *path, struct filter_status *status) {
    *status = (struct filter_status){0};
    return read_fields(path, (const struct field[]){{"Seccomp:\t", &status->mode},
                                                    {"Seccomp_filters:\t", &status->count},
                                                    {"NoNewPrivs:\t", &status->no_new_privileges},
                                                    {"TracerPid:\t", &status->tracer},
                                                    {"PPid:\t", &status->parent},
                                                    {NULL, NULL}});
}

bool filter_status_read_parent(const struct filter_status *own, struct filter_status *parent) {
    char path[PATH_BYTES];
    stpcpy(put_number(stpcpy(path, "/proc/"), own->parent), "/status");
    return filter_status_read(path, parent);
}

// UINT32_MAX when there is no such file, and 0 before Linux 5.14.
static uint32_t inode_of(const char *path) {
    long file = SYS(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return UINT32_MAX;
    char info[PATH_BYTES];
    uint32_t inode = 0;
    put_number(stpcpy(info, "/proc/thread-self/fdinfo/"), (uint32_t)file);
    read_fields(info, (const struct field[]){{"ino:\t", &inode}, {NULL, NULL}});
    SYS(close, file);
    return inode;
}

// Older kernels have no file for a namespace that is still empty.
bool filter_status_shares_pids_with_children(void) {
    return inode_of("/proc/thread-self/ns/pid_for_children") ==
           inode_of("/proc/thread-self/ns/pid");
}
