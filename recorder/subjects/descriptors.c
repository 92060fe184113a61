#include "recorder/subjects/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// To show an epoll instance, the kernel locks it and prints all that it watches. So it is not asked
// in a process whose table of descriptors has grown beyond this.
enum { LARGEST_TABLE_FOR_EPOLL = 256 };

bool descriptor_read_link(const char *folder, int descriptor, char link[PATH_MAX]) {
    char path[128];
    if (descriptor == AT_FDCWD)
        snprintf(path, sizeof path, "%s/cwd", folder);
    else
        snprintf(path, sizeof path, "%s/fd/%d", folder, descriptor);
    ssize_t length = readlink(path, link, PATH_MAX - 1);
    link[length > 0 ? length : 0] = '\0';
    return length > 0;
}

uint32_t descriptor_inode_in(const char *link, const char *kind) {
    size_t length = strlen(kind);
    return strncmp(link, kind, length) == 0 && strncmp(link + length, ":[", 2) == 0
               ? (uint32_t)strtoul(link + length + 2, NULL, 10)
               : 0;
}

pid_t descriptor_process(const char *folder, int descriptor) {
    char text[256];
    proc_read(text, sizeof text, "%s/fdinfo/%d", folder, descriptor);
    pid_t pid = (pid_t)proc_number_after(text, "\nPid:", 10);
    return pid > 0 ? pid : 0;
}

int descriptor_watched_by(const char *folder, int epoll, char link[PATH_MAX]) {
    uint64_t table_size;
    char text[512];
    if (!proc_status_number(folder, "FDSize", 10, &table_size) ||
        table_size > LARGEST_TABLE_FOR_EPOLL ||
        !proc_read(text, sizeof text, "%s/fdinfo/%d", folder, epoll))
        return -1;
    const char *line = strstr(text, "\ntfd:");
    int watched =
        line && !strstr(line + 1, "\ntfd:") ? (int)proc_number_after(line, "tfd:", 10) : -1;
    if (watched < 0 || !descriptor_read_link(folder, watched, link))
        return -1;
    // The instance goes on watching a copy of a descriptor that was closed, and perhaps reused.
    uint32_t inode = descriptor_inode_in(link, "socket") | descriptor_inode_in(link, "pipe");
    return inode == 0 || proc_number_after(line, " ino:", 16) == inode ? watched : -1;
}
