// /proc/PID/maps writes a newline in a path as "\012", but leaves a backslash as it is. So a path
// with those four characters means itself if there is such a file, and otherwise has a newline.
#ifndef RECORDER_MODULES_MAPPED_PATH_H
#define RECORDER_MODULES_MAPPED_PATH_H

#include <stdbool.h>
#include <string.h>

#define MAPPED_NEWLINE "\\012"

static inline bool mapped_path_may_have_newline(const char *path) {
    return strstr(path, MAPPED_NEWLINE) != NULL;
}

static inline void mapped_path_restore_newlines(char *path) {
    for (char *at = path; (at = strstr(at, MAPPED_NEWLINE));) {
        const char *rest = at + strlen(MAPPED_NEWLINE);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
}

#endif
