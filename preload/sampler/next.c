#include "sampler/next.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#define NEXT_ROW(name, version) {#name, version},
static const struct {
    const char *name, *version;
} functions[NEXT_COUNT] = {NEXT_FUNCTIONS(NEXT_ROW)};

static _Atomic(void *) addresses[NEXT_COUNT];

void *next_address(enum next_function function) {
    void *address = atomic_load_explicit(&addresses[function], memory_order_relaxed);
    if (address)
        return address;
    // A lookup that fails allocates its error.
    const char *version = functions[function].version;
    if (version && strverscmp(version, ARCH_FIRST_LIBC_VERSION) > 0)
        address = dlvsym(RTLD_NEXT, functions[function].name, version);
    if (!address)
        address = dlsym(RTLD_NEXT, functions[function].name);
    atomic_store_explicit(&addresses[function], address, memory_order_relaxed);
    return address;
}

void next_resolve_all(void) {
    for (int function = 0; function < NEXT_COUNT; function++)
        next_address((enum next_function)function);
}
