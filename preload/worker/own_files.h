// This process's files in /proc. Those under /proc/self fail or are empty once the main thread has
// left. Those under /proc/thread-self describe qemu, when that runs the program. So each is tried.
#ifndef WORKER_OWN_FILES_H
#define WORKER_OWN_FILES_H

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static inline FILE *own_maps_open(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps && ungetc(getc(maps), maps) != EOF)
        return maps;
    if (maps)
        fclose(maps);
    return fopen("/proc/thread-self/maps", "re");
}

static inline int own_program_open(void) {
    int descriptor = open("/proc/self/exe", O_RDONLY);
    return descriptor >= 0 ? descriptor : open("/proc/thread-self/exe", O_RDONLY);
}

// As readlink.
static inline ssize_t own_program_path(char *path, size_t capacity) {
    ssize_t length = readlink("/proc/self/exe", path, capacity);
    return length > 0 ? length : readlink("/proc/thread-self/exe", path, capacity);
}

#endif
