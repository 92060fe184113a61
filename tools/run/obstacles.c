#include "run/obstacles.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run/installation.h"
#include "run/paths.h"

// The kernel's limits on scripts.
enum { SCRIPT_LINE_BYTES = 256, MOST_INTERPRETERS = 4 };

static struct obstacle explain(const char *path, bool forbids_preload, const char *why) {
    return (struct obstacle){text_format("%s cannot be profiled: %s", path, why), forbids_preload,
                             false};
}

static bool gains_privileges(const char *path, const struct stat *file) {
    struct statvfs system;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        (statvfs(path, &system) == 0 && (system.f_flag & ST_NOSUID)))
        return false;
    return ((file->st_mode & S_ISUID) && file->st_uid != getuid()) ||
           ((file->st_mode & S_ISGID) && (file->st_mode & S_IXGRP) && file->st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static struct obstacle judge_elf(const char *path, const struct elf_kind *kind) {
    if (!installation_serves(kind))
        return explain(path, true,
                       "it is built for another architecture than this libprof. Add the "
                       "libraries for its own, with `make ARCH=...` or `make install ARCH=...`");
    bool is_out_of_reach = kind->uses_musl || kind->is_static;
    if (is_out_of_reach && !installation_looks_into(kind))
        return explain(path, kind->uses_musl,
                       "it is statically linked or uses musl, and needs an emulator on this "
                       "machine. Link it dynamically against glibc");
    return (struct obstacle){NULL, false, is_out_of_reach};
}

// Sets `*interpreter` when the file is a script.
static struct obstacle judge_file(const char *path, const char **interpreter) {
    struct obstacle obstacle = {NULL, false, false};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || access(path, X_OK) != 0)
        return obstacle;
    char line[SCRIPT_LINE_BYTES + 1] = "";
    struct elf_kind kind;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read(descriptor, line, SCRIPT_LINE_BYTES) > 0;
    if (is_read && text_starts_with(line, "#!")) {
        const char *name = line + 2 + strspn(line + 2, " \t");
        *interpreter = text_raw(name, strcspn(name, " \t\n"));
    } else if (geteuid() == 0 && gains_privileges(path, &file)) {
        obstacle.forbids_preload = true;
        obstacle.explanation = text_format(
            "%s can only be recorded from outside: it is setuid or setgid, so the loader ignores "
            "LD_PRELOAD",
            path);
    } else if (gains_privileges(path, &file)) {
        obstacle = explain(path, true,
                           "it is setuid, setgid or has capabilities, so the loader ignores "
                           "LD_PRELOAD. Start prof-run as root (sudo prof-run ...), or "
                           "profile a copy");
    } else if (is_read && elf_kind_read(path, &kind)) {
        obstacle = judge_elf(path, &kind);
    }
    if (descriptor >= 0)
        close(descriptor);
    return obstacle;
}

struct obstacle obstacle_for(const char *command) {
    struct obstacle obstacle = {NULL, false, false};
    const char *next = path_search(command);
    for (int depth = 0; next && depth <= MOST_INTERPRETERS; depth++) {
        const char *path = next;
        next = NULL;
        obstacle = judge_file(path, &next);
    }
    return obstacle;
}
