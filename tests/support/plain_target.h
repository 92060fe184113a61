// A target for tests: any process that the caller may read, with a clock that the test sets.
#ifndef TESTS_SUPPORT_PLAIN_TARGET_H
#define TESTS_SUPPORT_PLAIN_TARGET_H

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include "recorder/interfaces/target.h"

struct plain_target {
    struct target target;
    struct program_facts program;
    struct process_facts process;
    struct generations generations;
    struct known_modules known_modules;
    struct settings settings;
    char proc_folder[32];
    uint64_t now_ns, process_cpu_ns, profiler_cpu_ns, thread_cpu_ns;
};

static inline size_t plain_read(void *plain, void *to, uintptr_t from, size_t bytes) {
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    pid_t pid = ((struct plain_target *)plain)->process.pid;
    ssize_t copied = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    int relay[2];
    // qemu lacks that call, but a write fails where a load would fault.
    if (copied < 0 && errno == ENOSYS && pid == getpid() && pipe(relay) == 0) {
        for (copied = 0; (size_t)copied < bytes;) {
            size_t piece = 4096 - (from + copied) % 4096;
            piece = piece < bytes - copied ? piece : bytes - copied;
            if (write(relay[1], (char *)from + copied, piece) != (ssize_t)piece)
                break;
            copied += read(relay[0], (char *)to + copied, piece);
        }
        close(relay[0]);
        close(relay[1]);
    }
    return copied < 0 ? 0 : (size_t)copied;
}

#define PLAIN_CLOCK(name)                              \
    static inline uint64_t plain_##name(void *plain) { \
        return ((struct plain_target *)plain)->name;   \
    }
PLAIN_CLOCK(now_ns)
PLAIN_CLOCK(process_cpu_ns)
PLAIN_CLOCK(profiler_cpu_ns)

static inline uint64_t plain_thread_cpu_ns(void *plain, pid_t tid) {
    return tid ? ((struct plain_target *)plain)->thread_cpu_ns : 0;
}

static inline void plain_keep_name(void *plain, struct thread_facts *thread) {
    (void)plain, (void)thread;
}
static inline bool plain_has_no_captures(void *plain) { return !plain; }
static inline void plain_ignore_unload(void *plain) { (void)plain; }
static inline bool plain_has_user(void *plain, uid_t user) { return plain && user == geteuid(); }

// `pid` is the caller or a forked child, whose modules stand at the same addresses.
static inline void plain_target_init(struct plain_target *plain, pid_t pid) {
    *plain = (struct plain_target){
        .target = {.program = &plain->program,
                   .process = &plain->process,
                   .memory = {plain_read, plain},
                   .proc = {plain->proc_folder, plain->proc_folder},
                   .generations = &plain->generations,
                   .known_modules = &plain->known_modules,
                   .context = plain,
                   .now_ns = plain_now_ns,
                   .process_cpu_ns = plain_process_cpu_ns,
                   .profiler_cpu_ns = plain_profiler_cpu_ns,
                   .working_cpu_ns = plain_profiler_cpu_ns,
                   .thread_cpu_ns = plain_thread_cpu_ns,
                   .refresh_name = plain_keep_name,
                   .has_waiting_captures = plain_has_no_captures,
                   .note_unload = plain_ignore_unload,
                   .has_user = plain_has_user},
        .program = {.name = "plain",
                    .program_headers = getauxval(AT_PHDR),
                    .page_bytes = (size_t)getpagesize()},
        .process = {.pid = pid, .key = 1},
        .settings = {.hz = 1000,
                     .stacks = STACKS_COMBINED,
                     .stack_limit_bytes = 1 << 20,
                     .unwind_methods = METHOD_CFI | METHOD_FRAME_POINTER | METHOD_SCAN},
        .now_ns = SECOND_NS,
    };
    snprintf(plain->proc_folder, sizeof plain->proc_folder, "/proc/%d", (int)pid);
    // A program's own copy of _r_debug would be stale.
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG)
            plain->program.loader_lists = entry->d_un.d_ptr;
}

#endif
