// What every part of the worker needs. All of the worker runs on its one thread, on a private
// libc, and calls no dl* function: the loader's locks do not reach across the two libcs.
#ifndef WORKER_CONTEXT_H
#define WORKER_CONTEXT_H

#include "channel/channel.h"

extern struct channel *shared;

// Leaves a line for a host thread to print. `trace` does so only under PROFILE_VERBOSE.
void tell(const char *format, ...) __attribute__((format(printf, 1, 2)));
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Copies the host's memory without ever faulting, and returns how many leading bytes it read.
size_t read_memory(void *to, uintptr_t from, size_t bytes);

// Reads the start of a file as a string. False when there is nothing to read.
bool read_small_file(char *text, size_t capacity, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

// Host threads may call this too: it touches no TLS.
uint64_t now_ns(void);

// A monotonic time as the log has it.
uint64_t since_run_start(uint64_t monotonic_ns);

// The thread is new, and so is its table of descriptors.
void context_forget_descriptors(void);

static inline uint64_t cpu_ns_of(const struct slot *slot) {
    return sys_clock_ns(sys_thread_clock(atomic_load(&slot->tid), CPU_EXACT));
}

static inline bool is_asking(const struct slot *slot) {
    return atomic_load(&shared->request.state) == REQUEST_POSTED &&
           atomic_load(&shared->request.asker) == atomic_load(&slot->tid);
}

// Empties a counter of the host's. It mostly is empty, and then stays in the host's cache.
static inline uint32_t take_count(_Atomic uint32_t *count) {
    return atomic_load(count) ? atomic_exchange(count, 0) : 0;
}

#endif
