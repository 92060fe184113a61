#include "outside/sampling/lost_rights.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "outside/process/space.h"

static bool has_number(const struct folder *folder, const char *name) {
    uint64_t number = 0;
    return proc_status_number(folder->path, name, 16, &number) && number != 0;
}

// The kernel has meant the program to have more rights, and it has none.
static bool is_deprived(const struct folder *folder) {
    return folder_auxiliary_value(folder, AT_SECURE) &&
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

// The second exec has nowhere to return to, so its path must be sure to lead to the same file.
static bool names_privileged_program(struct space *space, uintptr_t name_address) {
    int named = open_named(space, name_address);
    if (named < 0)
        return false;
    struct stat file, program;
    bool is_privileged = fstat(named, &file) == 0 &&
                         fstatat(space->folder->descriptor, "exe", &program, 0) == 0 &&
                         file.st_dev == program.st_dev && file.st_ino == program.st_ino &&
                         ((file.st_mode & (S_ISUID | S_ISGID)) ||
                          fgetxattr(named, "security.capability", NULL, 0) > 0);
    close(named);
    return is_privileged;
}

// Any two bytes of the vDSO that read as one will do. Returns 0 if there are none.
static uintptr_t find_call_instruction(struct space *space) {
    uint8_t code[8 << 10];
    size_t bytes = space->vdso ? space_read(space, code, space->vdso, sizeof code) : 0;
    const uint8_t *place = memmem(code, bytes, &(uint16_t){CALL_INSTRUCTION}, sizeof(uint16_t));
    return place ? space->vdso + (uintptr_t)(place - code) : 0;
}

// A new stack holds the number of arguments, and then the two lists that exec was given.
static bool start_again(pid_t tid, struct space *space, uintptr_t stack) {
    uintptr_t name = folder_auxiliary_value(space->folder, AT_EXECFN), count;
    uintptr_t instruction = find_call_instruction(space);
    if (!instruction || !names_privileged_program(space, name) ||
        space_read(space, &count, stack, sizeof count) != sizeof count)
        return false;
    uintptr_t arguments = stack + sizeof count,
              environment = arguments + (count + 1) * sizeof count;
    stopped_thread_call_from(tid, instruction,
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
        is_restored = start_again(tid, &space, stopped->registers[ARCH_STACK_POINTER]);
        space_deinit(&space);
    }
    folder_close(&folder);
    return is_restored;
}
