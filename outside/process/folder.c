#include "outside/process/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENVIRONMENT_BYTES = 2 << 20 };

bool folder_open(struct folder *folder, pid_t pid) {
    snprintf(folder->path, sizeof folder->path, "/proc/%d", (int)pid);
    folder->pid = pid;
    folder->descriptor = open(folder->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    snprintf(folder->path, sizeof folder->path, "/proc/self/fd/%d", folder->descriptor);
    snprintf(folder->live_path, sizeof folder->live_path, "%s", folder->path);
    return folder->descriptor >= 0;
}

void folder_close(struct folder *folder) {
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    folder->descriptor = -1;
}

static void choose_thread(void *context, int tid) {
    struct folder *folder = context;
    if (tid != folder->pid && !folder->live_path[0])
        snprintf(folder->live_path, sizeof folder->live_path, "%s/task/%d", folder->path, tid);
}

bool folder_is_alive(struct folder *folder, struct proc_status *status) {
    if (!proc_status_in(folder->path, status) || (status->is_zombie && status->thread_count <= 1))
        return false;
    folder->live_path[0] = '\0';
    if (status->is_zombie)
        folder_list(folder, "task", choose_thread, folder);
    if (!folder->live_path[0])
        snprintf(folder->live_path, sizeof folder->live_path, "%s", folder->path);
    return true;
}

bool folder_is_plain_fork(const struct folder *folder) {
    struct proc_status status;
    return proc_status_in(folder->path, &status) && status.is_plain_fork;
}

int folder_open_file(const struct folder *folder, const char *name, int flags) {
    char path[2 * sizeof folder->live_path];
    snprintf(path, sizeof path, ".%s/%s", folder->live_path + strlen(folder->path), name);
    return openat(folder->descriptor, path, flags | O_CLOEXEC);
}

size_t folder_read(const struct folder *folder, const char *name, void *bytes, size_t capacity) {
    int descriptor = folder_open_file(folder, name, O_RDONLY);
    if (descriptor < 0)
        return 0;
    ssize_t length = read(descriptor, bytes, capacity);
    close(descriptor);
    return length > 0 ? (size_t)length : 0;
}

uintptr_t folder_auxiliary_value(const struct folder *folder, uintptr_t type) {
    ElfW(auxv_t) entries[MOST_AUXILIARY_ENTRIES];
    size_t count = folder_read(folder, "auxv", entries, sizeof entries) / sizeof *entries;
    for (size_t i = 0; i < count; i++)
        if (entries[i].a_type == type)
            return entries[i].a_un.a_val;
    return 0;
}

bool folder_read_variable(const struct folder *folder, const char *name, char *value,
                          size_t capacity) {
    static char entries[MOST_ENVIRONMENT_BYTES];
    size_t bytes = folder_read(folder, "environ", entries, sizeof entries - 1),
           length = strlen(name);
    entries[bytes] = '\0';
    for (const char *at = entries; at < entries + bytes; at += strlen(at) + 1)
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return (size_t)snprintf(value, capacity, "%s", at + length + 1) < capacity;
    return false;
}

void folder_list(const struct folder *folder, const char *name,
                 void (*take)(void *context, int number), void *context) {
    char path[2 * sizeof folder->path];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    DIR *list = opendir(path);
    for (const struct dirent *entry; list && (entry = readdir(list));)
        if (entry->d_name[0] != '.')
            take(context, (int)strtol(entry->d_name, NULL, 10));
    if (list)
        closedir(list);
}

uint64_t folder_last_pid(void) {
    static int file = -1;
    char text[128] = "";
    if (file < 0)
        file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (pread(file, text, sizeof text - 1, 0) <= 0)
        return 0;
    const char *last = strrchr(text, ' ');
    return last ? strtoull(last, NULL, 10) : 0;
}
