#include "outside/sampling/lost_rights.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "outside/process/space.h"

enum { MOST_CODE_BYTES = 2 << 20 };

static bool has_number(const struct folder *folder, const char *name) {
    uint64_t number = 0;
    return proc_status_number(folder->path, name, 16, &number) && number != 0;
}

// The kernel has meant the program to have more rights, and it has none. Only for other ids does
// the kernel say so.
static bool is_deprived(const struct folder *folder) {
    char program[2 * sizeof folder->path];
    snprintf(program, sizeof program, "%s/exe", folder->path);
    struct stat file;
    bool is_privileged = getxattr(program, "security.capability", NULL, 0) > 0 ||
                         (stat(program, &file) == 0 && (file.st_mode & (S_ISUID | S_ISGID)) &&
                          folder_auxiliary_value(folder, AT_SECURE));
    return is_privileged &&
           folder_auxiliary_value(folder, AT_EUID) == folder_auxiliary_value(folder, AT_UID) &&
           folder_auxiliary_value(folder, AT_EGID) == folder_auxiliary_value(folder, AT_GID) &&
           !has_number(folder, "CapPrm") && !has_number(folder, "NoNewPrivs");
}

static int open_named(struct space *space, uintptr_t name_address) {
    char link[2 * sizeof space->folder->path], name[PATH_MAX] = "", path[2 * PATH_MAX] = "";
    space_read(space, name, name_address, sizeof name - 1);
    snprintf(link, sizeof link, "%s/cwd", space->folder->path);
    ssize_t length = name[0] == '/' ? 0 : readlink(link, path, PATH_MAX);
    if (length < 0)
        return -1;
    snprintf(path + length, PATH_MAX + 1, "/%s", name);
    return root_open(&space->root, path);
}

static bool names_program(struct space *space, uintptr_t name_address) {
    int named = open_named(space, name_address);
    if (named < 0)
        return false;
    struct stat file, program;
    bool is_same = fstat(named, &file) == 0 &&
                   fstatat(space->folder->descriptor, "exe", &program, 0) == 0 &&
                   file.st_dev == program.st_dev && file.st_ino == program.st_ino;
    close(named);
    return is_same;
}

struct code_search {
    struct space *space;
    uintptr_t entry;
    struct call_code found;
};

static uintptr_t address_of(const char *wanted, const uint8_t *code, size_t bytes,
                            uintptr_t start) {
    const uint8_t *place = memmem(code, bytes, wanted, strlen(wanted));
    return place ? start + (uintptr_t)(place - code) : 0;
}

// Any bytes that read as those instructions will do. The loader has them, as a static program does.
static bool search_code(void *context, const struct proc_mapping *mapping) {
    struct code_search *search = context;
    if (search->entry < mapping->start || search->entry >= mapping->end)
        return true;
    size_t bytes = MIN(mapping->end - mapping->start, MOST_CODE_BYTES);
    uint8_t *code = malloc(bytes);
    bytes = code ? space_read(search->space, code, mapping->start, bytes) : 0;
    if (bytes > 0)
        search->found = (struct call_code){address_of(CALL_AND_RETURN, code, bytes, mapping->start),
                                           address_of(POP_AND_RETURN, code, bytes, mapping->start)};
    free(code);
    return false;
}

// A new stack holds the number of arguments, and then the two lists that exec was given.
static bool start_again(pid_t tid, struct space *space, const struct stopped_thread *stopped) {
    uintptr_t name = folder_auxiliary_value(space->folder, AT_EXECFN), count;
    uintptr_t stack = stopped->registers[ARCH_STACK_POINTER];
    struct code_search search = {space, stopped->registers[ARCH_PROGRAM_COUNTER], {0, 0}};
    if (names_program(space, name))
        proc_list_mappings(folder_paths(space->folder), search_code, &search);
    bool has_loader = folder_auxiliary_value(space->folder, AT_BASE);
    if (!search.found.call || !(search.found.pop || has_loader) ||
        space_read(space, &count, stack, sizeof count) != sizeof count)
        return false;
    uintptr_t arguments = stack + sizeof count,
              environment = arguments + (count + 1) * sizeof count;
    stopped_thread_call_first(tid, stopped, search.found,
                              &(struct system_call){SYS_execve, {name, arguments, environment}});
    return true;
}

bool lost_rights_restore(pid_t tid, const struct stopped_thread *stopped) {
    struct folder folder;
    if (stopped->call.number != SYS_execve || stopped->result != 0 || !folder_open(&folder, tid))
        return false;
    struct space space;
    bool is_restored = false;
    if (is_deprived(&folder) && space_init(&space, &folder)) {
        is_restored = start_again(tid, &space, stopped);
        space_deinit(&space);
    }
    folder_close(&folder);
    return is_restored;
}
