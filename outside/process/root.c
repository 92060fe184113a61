#include "outside/process/root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "outside/process/trial.h"

void root_init(struct root *root, const struct folder *folder) {
    char link[2 * sizeof folder->live_path];
    snprintf(link, sizeof link, "%s/root", folder->live_path);
    ssize_t length = readlink(link, root->prefix, sizeof root->prefix - 1);
    root->prefix[length > 1 ? length : 0] = '\0';
    root->descriptor = folder_open_file(folder, "root", O_PATH | O_DIRECTORY);
}

void root_deinit(struct root *root) {
    if (root->descriptor >= 0)
        close(root->descriptor);
}

// Follows no link, and never goes up.
static int descend(int root, const char *path) {
    char names[PATH_MAX], *rest;
    snprintf(names, sizeof names, "%s", path);
    int place = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (const char *name = strtok_r(names, "/", &rest); name && place >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        int next = strcmp(name, "..") ? openat(place, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
        close(place);
        place = next;
    }
    return place;
}

const char *root_inner_path(const struct root *root, const char *path) {
    size_t length = strlen(root->prefix);
    return strncmp(path, root->prefix, length) == 0 && path[length] == '/' ? path + length : path;
}

static int ask_for_nothing(void) {
    syscall(SYS_openat2, -1, NULL, NULL, 0L);
    return 0;
}

// Returns a descriptor that only marks the place.
static int find(const struct root *root, const char *path, int flags) {
    path = root_inner_path(root, path);
    static _Atomic int filter_error = UNTRIED; // an older one may kill for openat2
    if (trial_once(&filter_error, ask_for_nothing) != 0)
        return descend(root->descriptor, path);
    struct open_how how = {.flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int place = (int)syscall(SYS_openat2, root->descriptor, path, &how, sizeof how);
    return place < 0 && (errno == ENOSYS || errno == EPERM) ? descend(root->descriptor, path)
                                                            : place;
}

// Closes `place`. An `inode` of 0 admits any. Opening a device or a pipe could have an effect.
static int open_place(int place, uint64_t inode) {
    if (place < 0)
        return -1;
    char path[32];
    struct stat file;
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    errno = EINVAL;
    bool is_wanted =
        fstat(place, &file) == 0 && S_ISREG(file.st_mode) && (!inode || file.st_ino == inode);
    int descriptor = is_wanted ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    close(place);
    return descriptor;
}

int root_examine(const struct root *root, const char *path, struct stat *file) {
    int place = find(root, path, O_NOFOLLOW);
    if (place < 0)
        return -1;
    int result = fstat(place, file);
    close(place);
    return result;
}

int root_open(const struct root *root, const char *path) {
    return open_place(find(root, path, 0), 0);
}

static bool is_program(const struct folder *folder, const char *path) {
    char program[PATH_MAX] = "";
    proc_find_program(folder_paths(folder), program);
    return strcmp(program, path) == 0;
}

int root_open_mapped(const struct root *root, const struct folder *folder,
                     const struct proc_mapping *mapping) {
    if (mapping->path[0] != '/')
        return -1;
    // The path has no link in it. So an ordinary command's libc is found without a trial of
    // openat2.
    int descriptor =
        open_place(descend(root->descriptor, root_inner_path(root, mapping->path)), mapping->inode);
    char name[64];
    snprintf(name, sizeof name, "map_files/%" PRIxPTR "-%" PRIxPTR, mapping->start, mapping->end);
    if (descriptor < 0)
        descriptor = open_place(folder_open_file(folder, name, O_PATH), 0);
    if (descriptor < 0 && is_program(folder, mapping->path))
        descriptor = open_place(folder_open_file(folder, "exe", O_PATH), 0);
    // Some layered file systems show another inode in `maps`. A deleted file's path has a suffix.
    return descriptor < 0 ? root_open(root, mapping->path) : descriptor;
}

bool root_is_shared(const char *path, int descriptor) {
    int own_root = open("/", O_PATH | O_CLOEXEC);
    if (own_root < 0)
        return false;
    int place = descend(own_root, path);
    close(own_root);
    if (place < 0)
        return false;
    struct stat ours, theirs;
    bool is_same = fstat(place, &ours) == 0 && fstat(descriptor, &theirs) == 0 &&
                   ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    close(place);
    return is_same;
}
