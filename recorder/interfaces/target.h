// The target is the process that is recorded. The recorder learns all that it knows of it from
// here, so it may be the recorder's own process or any other.
#ifndef RECORDER_INTERFACES_TARGET_H
#define RECORDER_INTERFACES_TARGET_H

#include <sys/stat.h>

#include "common/events/generations.h"
#include "common/events/known_modules.h"
#include "common/events/thread.h"
#include "common/proc.h"
#include "common/process.h"
#include "common/units.h"

struct runtime;

// How a target is seen from another process. Its modules are found among its mappings, since it may
// have no loader, and its paths mean something only under its own root. Each call gets the target's
// context.
struct outside_view {
    // Shows all mappings, by address. Those of a process that has ended are its last known ones.
    void (*list_mappings)(void *context, proc_mapping_taker *take, void *taker_context);
    bool (*may_have_new_mappings)(void *context);

    // Opens the file that is mapped here, or returns -1. `*is_shared` says whether its path leads
    // to the same file under the recorder's root.
    int (*open_mapped_file)(void *context, uintptr_t address, bool *is_shared);

    // Both stay under the target's root. The first is lstat, and the second opens a regular file.
    int (*examine_path)(void *context, const char *path, struct stat *file);
    int (*open_path)(void *context, const char *path);

    // The id by which the process knows itself.
    pid_t (*inner_pid)(void *context);
};

struct target {
    const struct program_facts *program;
    const struct process_facts *process;
    struct memory_reader memory;
    struct proc_folders proc;
    struct generations *generations;
    struct known_modules *known_modules;

    void *context; // for the calls below

    // The clock by which events are dated.
    uint64_t (*now_ns)(void *context);

    // The whole process's CPU time so far, and the part of it that is the profiler's own.
    uint64_t (*process_cpu_ns)(void *context);
    uint64_t (*profiler_cpu_ns)(void *context);

    // A clock of the recorder's own work, wherever that is done. Budgets go by it.
    uint64_t (*working_cpu_ns)(void *context);

    // 0 when the thread is gone.
    uint64_t (*thread_cpu_ns)(void *context, pid_t tid);

    // Brings a thread's name up to date, since another thread may have changed it.
    void (*refresh_name)(void *context, struct thread_facts *thread);

    // Whether captures have been taken that the recorder has yet to get.
    bool (*has_waiting_captures)(void *context);

    // The recorder has found that a module is gone.
    void (*note_unload)(void *context);

    // Whether the process runs as this user.
    bool (*has_user)(void *context, uid_t user);

    // The CPU time of all the children that the process has waited for. NULL when it is not known.
    uint64_t (*children_cpu_ns)(void *context);

    // For heap mode: thins a stratum's allocations out (see common/events/heap.h), and tells
    // roughly how much of the process's memory is the profiler's.
    void (*set_heap_interval)(void *context, uint32_t stratum, uint32_t bytes);
    uint64_t (*profiler_bytes)(void *context);

    // Opens a sock_diag(7) socket that does not block, in the process's network namespace. Returns
    // -1 where that is not safe or not possible, and may be NULL.
    int (*open_socket_diagnostics)(void *context);

    // Whoever takes captures of a thread that stands still should copy both of Go's stacks from now
    // on; see common/events/goroutine_copy.h. May be NULL.
    void (*show_goroutines)(void *context, const struct goroutine_layout *layout);

    // Whoever takes captures should add this language runtime's frames from now on, or none if it
    // is NULL; see common/runtimes/runtimes.h. The function may be NULL too.
    void (*show_runtime)(void *context, const struct runtime *runtime);

    const struct outside_view *outside; // NULL when the recorder shares the target's files and libc
};

static inline pid_t target_inner_pid(const struct target *target) {
    return target->outside ? target->outside->inner_pid(target->context) : target->process->pid;
}

static inline uint64_t target_now_ns(const struct target *target) {
    return target->now_ns(target->context);
}

static inline uint64_t target_cpu_ns_of(const struct target *target,
                                        const struct thread_facts *thread) {
    return target->thread_cpu_ns(target->context, atomic_load(&thread->tid));
}

#endif
