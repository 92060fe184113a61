#include "common/proc.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { PROC_PATH_BYTES = 128 };

bool proc_read(char *text, size_t capacity, const char *path_format, ...) {
    char path[PROC_PATH_BYTES];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    if (descriptor >= 0)
        close(descriptor);
    // All the rest, since libc reads whole vectors, and Memcheck does not know that of its copy.
    memset(text + MAX(length, 0), 0, capacity - (size_t)MAX(length, 0));
    return length > 0;
}

long long proc_number_after(const char *text, const char *key, int base) {
    const char *at = strstr(text, key);
    return at ? strtoll(at + strlen(key), NULL, base) : -1;
}

bool proc_status_in(const char *folder, struct proc_status *status) {
    // As proc(5) numbers them.
    enum {
        STATE = 3,
        PARENT = 4,
        FLAGS = 9,
        MINOR_FAULTS = 10,
        CHILDREN_MINOR_FAULTS = 11,
        MAJOR_FAULTS = 12,
        USER_TICKS = 14,
        KERNEL_TICKS = 15,
        CHILDREN_USER_TICKS = 16,
        CHILDREN_KERNEL_TICKS = 17,
        THREAD_COUNT = 20,
        START_TICKS = 22,
        EXIT_CODE = 52
    };
    enum { EXITING_FLAG = 4, FORKED_WITHOUT_EXEC_FLAG = 0x40 };
    char text[2048];
    proc_read(text, sizeof text, "%s/stat", folder);
    char *at = strrchr(text, ')'); // the name before it may hold anything
    if (!at || strlen(at) < 4)
        return false;
    uint64_t fields[EXIT_CODE + 1] = {0};
    bool is_zombie = at[2] == 'Z' || at[2] == 'X', is_asleep = at[2] == 'S' || at[2] == 'D';
    bool is_running = at[2] == 'R';
    at += 3;
    for (int field = STATE + 1; field <= EXIT_CODE; field++)
        fields[field] = strtoull(at, &at, 10);
    *status = (struct proc_status){is_zombie,
                                   is_asleep,
                                   (pid_t)fields[PARENT],
                                   fields[THREAD_COUNT],
                                   fields[START_TICKS],
                                   fields[EXIT_CODE],
                                   fields[MINOR_FAULTS] + fields[MAJOR_FAULTS],
                                   is_running,
                                   fields[USER_TICKS] + fields[KERNEL_TICKS],
                                   fields[CHILDREN_USER_TICKS] + fields[CHILDREN_KERNEL_TICKS],
                                   fields[KERNEL_TICKS],
                                   fields[FLAGS] & EXITING_FLAG,
                                   fields[FLAGS] & FORKED_WITHOUT_EXEC_FLAG,
                                   fields[CHILDREN_MINOR_FAULTS]};
    return true;
}

bool proc_status_of(pid_t pid, struct proc_status *status) {
    char folder[PROC_PATH_BYTES];
    snprintf(folder, sizeof folder, "/proc/%d", (int)pid);
    return proc_status_in(folder, status);
}

bool proc_status_of_thread(struct proc_folders folders, pid_t tid, struct proc_status *status) {
    char folder[PROC_PATH_BYTES];
    snprintf(folder, sizeof folder, "%s/task/%d", folders.process, (int)tid);
    return proc_status_in(folder, status);
}

static const char *path_in(const char *folder, const char *name, char path[PROC_PATH_BYTES]) {
    snprintf(path, PROC_PATH_BYTES, "%s/%s", folder, name);
    return path;
}

bool proc_status_number(const char *folder, const char *name, int base, uint64_t *number) {
    char path[PROC_PATH_BYTES], *line = NULL;
    FILE *status = fopen(path_in(folder, "status", path), "re");
    size_t capacity = 0, length = strlen(name);
    bool is_found = false;
    while (status && !is_found && getline(&line, &capacity, status) > 0)
        is_found = strncmp(line, name, length) == 0 && line[length] == ':';
    if (is_found)
        *number = strtoull(line + length + 1, NULL, base);
    free(line);
    if (status)
        fclose(status);
    return is_found;
}

bool proc_status_has_signal(const char *folder, const char *name, int number, bool in_doubt) {
    uint64_t signals;
    return proc_status_number(folder, name, 16, &signals) ? signals >> (number - 1) & 1 : in_doubt;
}

// The text is "running", or a call's number, its arguments if there is a call, and two registers.
bool proc_parse_halt(const char *text, struct proc_halt *halt) {
    char *at;
    long number = strtol(text, &at, 10);
    *halt = (struct proc_halt){.call.number = at == text ? -1 : number};
    if (at == text)
        return false;
    for (size_t i = 0; i < CALL_ARGUMENT_COUNT && number >= 0; i++)
        halt->call.arguments[i] = (uintptr_t)strtoull(at, &at, 16);
    halt->stack_pointer = (uintptr_t)strtoull(at, &at, 16);
    halt->program_counter = (uintptr_t)strtoull(at, &at, 16);
    return true;
}

static FILE *open_maps(struct proc_folders folders) {
    char path[PROC_PATH_BYTES];
    FILE *maps = fopen(path_in(folders.process, "maps", path), "re");
    if (maps && ungetc(getc(maps), maps) != EOF)
        return maps;
    if (maps)
        fclose(maps);
    return fopen(path_in(folders.live_thread, "maps", path), "re");
}

bool proc_parse_mapping(char *line, struct proc_mapping *mapping) {
    char *at;
    line[strcspn(line, "\n")] = '\0';
    mapping->start = strtoul(line, &at, 16);
    mapping->end = strtoul(at + (*at == '-'), &at, 16);
    if (strnlen(at, sizeof " rwxp") < sizeof " rwxp" || mapping->end <= mapping->start)
        return false;
    mapping->is_readable = at[1] == 'r';
    mapping->is_writable = at[2] == 'w';
    mapping->is_executable = at[3] == 'x';
    mapping->offset = strtoull(at + strlen(" rwxp"), &at, 16);
    at = *at ? strchr(at + 1, ' ') : NULL; // past the device
    if (!at)
        return false;
    mapping->inode = strtoull(at, &at, 10);
    mapping->path = at + strspn(at, " ");
    return true;
}

static void list_mappings(struct proc_folders folders, bool needs_file, proc_mapping_taker *take,
                          void *context) {
    FILE *maps = open_maps(folders);
    char *line = NULL;
    size_t capacity = 0;
    struct proc_mapping mapping;
    while (maps && getline(&line, &capacity, maps) > 0)
        if (proc_parse_mapping(line, &mapping) && (!needs_file || mapping.path[0] == '/') &&
            !take(context, &mapping))
            break;
    free(line);
    if (maps)
        fclose(maps);
}

void proc_list_mappings(struct proc_folders folders, proc_mapping_taker *take, void *context) {
    list_mappings(folders, true, take, context);
}

void proc_list_all_mappings(struct proc_folders folders, proc_mapping_taker *take, void *context) {
    list_mappings(folders, false, take, context);
}

int proc_open_program(struct proc_folders folders) {
    char path[PROC_PATH_BYTES];
    int descriptor = open(path_in(folders.process, "exe", path), O_RDONLY | O_CLOEXEC);
    return descriptor >= 0 ? descriptor
                           : open(path_in(folders.live_thread, "exe", path), O_RDONLY | O_CLOEXEC);
}

void proc_find_program(struct proc_folders folders, char path[PATH_MAX]) {
    char link[PROC_PATH_BYTES];
    ssize_t length = readlink(path_in(folders.process, "exe", link), path, PATH_MAX - 1);
    if (length <= 0)
        length = readlink(path_in(folders.live_thread, "exe", link), path, PATH_MAX - 1);
    if (length > 0)
        path[length] = '\0';
}
