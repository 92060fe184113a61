#include "outside/sampling/lost_rights.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "outside/process/space.h"

enum { MOST_CODE_BYTES = 2 << 20, MOST_INTERPRETER_WORDS = 10 };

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
           !proc_status_value(folder->path, "CapPrm", 16) &&
           !proc_status_value(folder->path, "NoNewPrivs", 16);
}

static int open_named(struct space *space, const char *name) {
    char link[2 * sizeof space->folder->path], path[2 * PATH_MAX] = "";
    snprintf(link, sizeof link, "%s/cwd", space->folder->path);
    ssize_t length = name[0] == '/' ? 0 : readlink(link, path, PATH_MAX);
    if (length < 0)
        return -1;
    snprintf(path + length, PATH_MAX + 1, "/%s", name + (name[0] == '/'));
    return root_open(&space->root, path);
}

enum named_file { OTHER_FILE, THE_PROGRAM, A_SCRIPT };

static enum named_file judge_name(struct space *space, const char *name) {
    int named = open_named(space, name);
    if (named < 0)
        return OTHER_FILE;
    struct stat file, program;
    bool is_same = fstat(named, &file) == 0 &&
                   fstatat(space->folder->descriptor, "exe", &program, 0) == 0 &&
                   file.st_dev == program.st_dev && file.st_ino == program.st_ino;
    char start[2];
    bool is_script = read(named, start, sizeof start) == sizeof start && !memcmp(start, "#!", 2);
    close(named);
    return is_same ? THE_PROGRAM : is_script ? A_SCRIPT : OTHER_FILE;
}

// The kernel has put each interpreter and its option before the script's name, and will do so
// again. Returns the rest of the list, or 0.
static uintptr_t skip_interpreters(struct space *space, uintptr_t arguments, const char *script) {
    size_t bytes = strlen(script) + 1;
    for (size_t i = 1; i <= MOST_INTERPRETER_WORDS; i++) {
        uintptr_t slot = arguments + i * sizeof slot, address;
        char word[PATH_MAX];
        if (space_read(space, &address, slot, sizeof address) != sizeof address || !address)
            break;
        if (space_read(space, word, address, bytes) == bytes && memcmp(word, script, bytes) == 0)
            return slot;
    }
    return 0;
}

// The name that the first exec was given keeps the process's name as it is. A descriptor may be
// closed by now, and then the program's own path serves. What binfmt_misc has passed to an
// interpreter could not be passed again.
static bool plan_exec(pid_t tid, struct space *space, const struct stopped_thread *stopped,
                      struct system_call *call) {
    uintptr_t *name_address = &call->arguments[0], *arguments = &call->arguments[1];
    char name[PATH_MAX] = "", program[PATH_MAX] = "";
    space_read(space, name, *name_address, sizeof name - 1);
    enum named_file named = judge_name(space, name);
    if (named == A_SCRIPT)
        *arguments = skip_interpreters(space, *arguments, name);
    if (named != OTHER_FILE)
        return *arguments != 0;
    proc_find_program(folder_paths(space->folder), program);
    if (folder_auxiliary_value(space->folder, AT_EXECFD) ||
        folder_auxiliary_value(space->folder, AT_FLAGS) ||
        judge_name(space, program) != THE_PROGRAM)
        return false;
    *name_address = stopped_thread_put_text(tid, stopped, root_inner_path(&space->root, program));
    return *name_address != 0;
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
    proc_list_mappings(folder_paths(space->folder), search_code, &search);
    bool has_loader = folder_auxiliary_value(space->folder, AT_BASE);
    if (!search.found.call || !(search.found.pop || has_loader) ||
        space_read(space, &count, stack, sizeof count) != sizeof count)
        return false;
    uintptr_t arguments = stack + sizeof count,
              environment = arguments + (count + 1) * sizeof count;
    struct system_call call = {SYS_execve, {name, arguments, environment}};
    if (!plan_exec(tid, space, stopped, &call))
        return false;
    stopped_thread_call_first(tid, stopped, search.found, &call);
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
