#include "run/installation.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "run/paths.h"

static const char *own_folder(void) {
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path) && !realpath((const char *)getauxval(AT_EXECFN), path))
        fail("cannot tell where prof-run is installed: %s", strerror(errno));
    return text_raw(path, (size_t)(strrchr(path, '/') - path));
}

const char *installation_library(void) {
    // A build folder; the link that `make install` leaves, whatever LIBDIR is; the usual LIBDIR.
    static const char *const places[] = {"", "/../libexec/libprof", "/../lib"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char folder[PATH_MAX];
        if (!realpath(raw_format("%s%s/", own_folder(), places[i]), folder))
            continue;
        const char *path = raw_format("%s/" LIBRARY_NAME, folder);
        if (access(path, R_OK) == 0)
            return path;
    }
    fail("cannot find " LIBRARY_NAME " in %s, ../libexec/libprof or ../lib; install again, or "
         "move the installed tree as a whole",
         own_folder());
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
