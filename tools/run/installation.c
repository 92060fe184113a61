#include "run/installation.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/settings/launch.h"
#include "outside/order.h"
#include "run/paths.h"

static const char *own_folder(void) {
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path) && !realpath((const char *)getauxval(AT_EXECFN), path))
        fail("cannot tell where prof-run is installed: %s", strerror(errno));
    return text_raw(path, (size_t)(strrchr(path, '/') - path));
}

// NULL when it is missing.
static const char *find_part(const char *name) {
    // A build folder; the link that `make install` leaves, whatever LIBDIR is; the usual LIBDIR.
    static const char *const places[] = {"", "/../libexec/libprof", "/../lib"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char folder[PATH_MAX];
        if (!realpath(raw_format("%s%s/", own_folder(), places[i]), folder))
            continue;
        const char *path = raw_format("%s/%s", folder, name);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

const char *installation_library(void) {
    const char *path = find_part(LIBRARY_NAME);
    if (!path)
        fail("cannot find " LIBRARY_NAME " in %s, ../libexec/libprof or ../lib; install again, or "
             "move the installed tree as a whole",
             own_folder());
    return path;
}

const char *installation_deputy(void) { return find_part(DEPUTY_NAME); }

static const char *library_of_platform(const char *name) {
    const char *library = installation_library();
    return raw_format("%.*splatforms/%s/%s", (int)(text_base_name(library) - library), library,
                      name, name[0] ? LIBRARY_NAME : "");
}

// Whether some platform's library is for the architecture of `kind`, or else for another.
static bool has_platform(const struct elf_kind *kind, bool is_same) {
    DIR *folder = opendir(library_of_platform(""));
    bool is_found = false;
    for (struct dirent *entry; folder && !is_found && (entry = readdir(folder));) {
        struct elf_kind library;
        is_found = entry->d_name[0] != '.' &&
                   elf_kind_read(library_of_platform(entry->d_name), &library) &&
                   elf_kind_is_same_architecture(&library, kind) == is_same;
    }
    if (folder)
        closedir(folder);
    return is_found;
}

static struct elf_kind own_kind(void) {
    struct elf_kind kind;
    if (!elf_kind_read(installation_library(), &kind))
        fail("%s is not a library; install again", installation_library());
    return kind;
}

const char *installation_library_by_platform(void) {
    struct elf_kind own = own_kind();
    const char *path = library_of_platform("$PLATFORM");
    if (!has_platform(&own, false) || strpbrk(path, PRELOAD_SEPARATORS))
        return NULL;
    // This loads nothing, but fails if our own loader has a name for which there is no link.
    return dlopen(path, RTLD_LAZY | RTLD_NOLOAD) || !dlerror() ? path : NULL;
}

static bool is_native(const struct elf_kind *program) {
    struct elf_kind own = own_kind();
    return elf_kind_is_same_architecture(&own, program);
}

bool installation_looks_into(const struct elf_kind *program) {
    struct elf_kind deputy;
    return is_native(program) ||
           (installation_deputy() && elf_kind_read(installation_deputy(), &deputy) &&
            elf_kind_is_same_architecture(&deputy, program));
}

bool installation_serves(const struct elf_kind *program) {
    return is_native(program) ||
           (has_platform(program, true) && installation_library_by_platform());
}

const char *installation_dump(void) {
    const char *path = raw_format("%s/prof-dump", own_folder());
    if (access(path, X_OK) != 0)
        path = path_search("prof-dump");
    if (!path)
        fail("cannot find prof-dump in %s or on PATH; install it, or pass --no-embed",
             own_folder());
    return path;
}
