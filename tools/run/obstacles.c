#include "run/obstacles.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run/paths.h"

// The kernel's limits on scripts.
enum { SCRIPT_LINE_BYTES = 256, MOST_INTERPRETERS = 4 };

// The linker defines this at prof-run's own ELF header.
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static struct obstacle explain(const char *path, bool forbids_preload, const char *why) {
    return (struct obstacle){text_format("%s cannot be profiled: %s", path, why), forbids_preload};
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

static bool read_at(int descriptor, void *to, size_t bytes, uint64_t offset) {
    return pread(descriptor, to, bytes, (off_t)offset) == (ssize_t)bytes;
}

// The dynamic loader has no interpreter either, but unlike a static program it has a name.
static bool has_soname(int descriptor, const ElfW(Phdr) * dynamic) {
    ElfW(Dyn) entry;
    for (uint64_t at = 0; at < dynamic->p_filesz &&
                          read_at(descriptor, &entry, sizeof entry, dynamic->p_offset + at);
         at += sizeof entry)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static struct obstacle judge_elf(const char *path, int descriptor, const ElfW(Ehdr) * header) {
    if (header->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header->e_machine != own_header.e_machine)
        return explain(path, true,
                       "it is built for another architecture than this libprof. Preload a "
                       "libprof.so that was built for its own");
    char loader[PATH_MAX] = "";
    bool is_loader = false;
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        if (!read_at(descriptor, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
            return (struct obstacle){NULL, false};
        if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof loader)
            read_at(descriptor, loader, segment.p_filesz, segment.p_offset);
        is_loader |= segment.p_type == PT_DYNAMIC && has_soname(descriptor, &segment);
    }
    if (strstr(loader, "ld-musl"))
        return explain(path, true, "it uses musl, and libprof needs glibc. Build it against glibc");
    if (!loader[0] && !is_loader)
        return explain(path, false,
                       "it is statically linked, so no library can be preloaded. Link it "
                       "dynamically (for Go, -ldflags=-linkmode=external). Dynamic programs that "
                       "it starts are profiled");
    return (struct obstacle){NULL, false};
}

// Sets `*interpreter` when the file is a script.
static struct obstacle judge_file(const char *path, const char **interpreter) {
    struct obstacle obstacle = {NULL, false};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || access(path, X_OK) != 0)
        return obstacle;
    union {
        ElfW(Ehdr) header;
        char line[SCRIPT_LINE_BYTES + 1];
    } start = {.line = ""};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read(descriptor, start.line, SCRIPT_LINE_BYTES) > 0;
    if (is_read && text_starts_with(start.line, "#!")) {
        const char *name = start.line + 2 + strspn(start.line + 2, " \t");
        *interpreter = text_raw(name, strcspn(name, " \t\n"));
    } else if (gains_privileges(path, &file)) {
        obstacle = explain(path, true,
                           "it is setuid, setgid or has capabilities, so the loader ignores "
                           "LD_PRELOAD. Start prof-run as its owner (sudo prof-run ...), or "
                           "profile a copy");
    } else if (is_read && memcmp(start.line, ELFMAG, SELFMAG) == 0) {
        obstacle = judge_elf(path, descriptor, &start.header);
    }
    if (descriptor >= 0)
        close(descriptor);
    return obstacle;
}

struct obstacle obstacle_for(const char *command) {
    struct obstacle obstacle = {NULL, false};
    const char *next = path_search(command);
    for (int depth = 0; next && depth <= MOST_INTERPRETERS; depth++) {
        const char *path = next;
        next = NULL;
        obstacle = judge_file(path, &next);
    }
    return obstacle;
}
