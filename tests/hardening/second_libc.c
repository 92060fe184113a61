// Valgrind reads a file's symbols only once, and so knows nothing of the worker's libc. Preloading
// this gives the worker a copy under another name, whose heap and strings Memcheck then follows.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *dlmopen(Lmid_t namespace, const char *path, int flags) {
    __typeof__(&dlmopen) next = dlsym(RTLD_NEXT, "dlmopen");
    return next(namespace, strstr(path, "/libc.so") ? getenv("SECOND_LIBC") : path, flags);
}
