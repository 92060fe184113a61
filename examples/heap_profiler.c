// A tiny heap profiler: at exit it prints the stacks that asked malloc for the most bytes.
// prof_backtrace never calls malloc, and needs no recording.
//
//   PROFILE_START=manual LD_PRELOAD=build/examples/libheap.so:build/libprof.so PROGRAM
#include <dlfcn.h>
#include <libprof.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 16, SITES = 4096, PROBES = 32, SHOWN = 3 };

// A table without a lock, so that malloc stays safe across fork.
static struct site {
    _Atomic uint64_t hash; // 0 while free; whoever sets it fills in the stack
    _Atomic size_t depth, calls, bytes;
    void *stack[DEPTH];
} sites[SITES];

static _Atomic size_t uncounted_bytes;

void *__libc_malloc(size_t bytes);

static struct site *site_of(void *const *stack, size_t depth) {
    uint64_t hash = 0;
    for (size_t i = 0; i < depth; i++)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)stack[i]) * 0x9e3779b97f4a7c15U | 1;
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct site *site = &sites[((hash >> 32) + probe) % SITES];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&site->hash, &found, hash)) {
            memcpy(site->stack, stack, depth * sizeof *stack);
            site->depth = depth;
            return site;
        }
        if (found == hash)
            return site;
    }
    return NULL;
}

void *malloc(size_t bytes) {
    void *stack[1 + DEPTH]; // the first lies in this function
    size_t depth = prof_backtrace(stack, 1 + DEPTH);
    struct site *site = depth > 1 ? site_of(stack + 1, depth - 1) : NULL;
    if (site) {
        site->calls++;
        site->bytes += bytes;
    } else {
        uncounted_bytes += bytes;
    }
    return __libc_malloc(bytes);
}

// dladdr knows only exported names. For the others, give the offset to addr2line.
static void print_frame(const char *return_address) {
    Dl_info place;
    if (!dladdr(return_address - 1, &place))
        fprintf(stderr, "    %p\n", (const void *)return_address);
    else if (place.dli_sname)
        fprintf(stderr, "    %s\n", place.dli_sname);
    else
        fprintf(stderr, "    %s+%#tx\n", place.dli_fname,
                return_address - 1 - (const char *)place.dli_fbase);
}

__attribute__((destructor)) static void print_report(void) {
    for (int rank = 0; rank < SHOWN; rank++) {
        struct site *largest = sites;
        for (struct site *site = sites; site < sites + SITES; site++)
            if (site->bytes > largest->bytes)
                largest = site;
        size_t bytes = atomic_exchange(&largest->bytes, 0);
        if (bytes == 0)
            break;
        fprintf(stderr, "%zu bytes in %zu calls\n", bytes, (size_t)largest->calls);
        for (size_t i = 0; i < largest->depth; i++)
            print_frame(largest->stack[i]);
    }
    if (uncounted_bytes)
        fprintf(stderr, "%zu bytes without a stack\n", (size_t)uncounted_bytes);
}
