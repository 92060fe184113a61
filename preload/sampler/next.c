#include "sampler/next.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define NEXT_ROW(name, version) {#name, version},
static const struct {
    const char *name, *version;
} functions[NEXT_COUNT] = {NEXT_FUNCTIONS(NEXT_ROW)};

static _Atomic(void *) addresses[NEXT_COUNT];
static _Atomic bool are_resolved;

// A lookup that fails allocates its error, so none is made that must fail. A sanitizer that is
// still starting up cannot serve strcmp.
static void *look_up(const char *name, const char *version) {
    if (strverscmp(name, "_dl_find_object") == 0 && strverscmp(gnu_get_libc_version(), "2.35") < 0)
        return NULL;
    void *address = version && strverscmp(version, ARCH_FIRST_LIBC_VERSION) > 0
                        ? dlvsym(RTLD_NEXT, name, version)
                        : NULL;
    return address ? address : dlsym(RTLD_NEXT, name);
}

void next_resolve_all(void) {
    for (int i = 0; i < NEXT_COUNT && !atomic_load(&are_resolved); i++)
        if (!atomic_load(&addresses[i]))
            atomic_store(&addresses[i], look_up(functions[i].name, functions[i].version));
    atomic_store(&are_resolved, true);
}

void *next_address(enum next_function function) {
    if (!atomic_load_explicit(&addresses[function], memory_order_relaxed))
        next_resolve_all();
    return atomic_load_explicit(&addresses[function], memory_order_relaxed);
}
