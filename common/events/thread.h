// What the recorder must know of a thread besides its events. The thread fills this in before the
// recorder hears of it, and keeps the atomic fields up to date. Safe in signal context.
#ifndef COMMON_EVENTS_THREAD_H
#define COMMON_EVENTS_THREAD_H

#include <sys/types.h>

#include "common/events/capture.h"
#include "common/settings/glob.h"
#include "common/settings/settings.h"
#include "libprof/log_format.h"

enum { THREAD_NAME_BYTES = 16 };

union thread_name {
    char text[THREAD_NAME_BYTES];
    uint64_t words[THREAD_NAME_BYTES / 8];
};

struct shown_name {
    char text[RUNTIME_THREAD_NAME_BYTES];
};

struct thread_facts {
    _Atomic pid_t tid;
    uint64_t start_ns, end_ns;     // monotonic
    uint64_t start_cpu_ns;         // its CPU clock at the start, in wall mode only
    _Atomic uint64_t final_cpu_ns; // and at the end; 0 until then
    uint64_t cpu_base_ns;          // the part of its CPU clock that is not this program's
    struct stack_range stack;
    _Atomic uint64_t name[THREAD_NAME_BYTES / 8];
    _Atomic(struct thread_labels *) labels; // the thread unmaps them as it ends
    _Atomic(struct thread_locks *) locks;   // or NULL; see locks.h
    _Atomic uint64_t heartbeat_ns;
    _Atomic uint64_t excluded_ns; // CPU time under a name that PROFILE_THREADS leaves out
    _Atomic uint64_t condition_ns[LOG_CONDITION_COUNT]; // that the recorder has yet to take
    struct runtime_thread runtime;

    // The recorder's side writes these.
    _Atomic uint32_t guessed_stack_bytes; // how much to copy of a stack with unknown bounds
    _Atomic(struct mirror *) mirror;      // NULL unless the thread is worth one
    struct shown_name runtime_name;       // what a language runtime calls it, or all zeros
    uint32_t joins, joined_bytes; // walks in Go that needed a later read, and the last one's size
};

static inline void thread_note(struct thread_facts *thread, enum log_condition condition,
                               uint64_t duration_ns) {
    if (duration_ns > 0)
        atomic_fetch_add(&thread->condition_ns[condition], duration_ns);
}

static inline void thread_forget_conditions(struct thread_facts *thread) {
    for (size_t i = 0; i < LOG_CONDITION_COUNT; i++)
        atomic_store_explicit(&thread->condition_ns[i], 0, memory_order_relaxed);
}

// The name that the thread was last seen to have.
static inline union thread_name thread_name_of(const struct thread_facts *thread) {
    union thread_name name;
    for (size_t i = 0; i < THREAD_NAME_BYTES / 8; i++)
        name.words[i] = atomic_load_explicit(&thread->name[i], memory_order_relaxed);
    return name;
}

// The name for the log: a language runtime's, or else the kernel's.
static inline struct shown_name thread_shown_name(const struct thread_facts *thread) {
    struct shown_name name = thread->runtime_name;
    if (!name.text[0])
        __builtin_memcpy(name.text, thread_name_of(thread).text, THREAD_NAME_BYTES);
    return name;
}

static inline void thread_set_name(struct thread_facts *thread, const union thread_name *name) {
    for (size_t i = 0; i < THREAD_NAME_BYTES / 8; i++)
        atomic_store_explicit(&thread->name[i], name->words[i], memory_order_relaxed);
}

// Whether PROFILE_THREADS admits that name.
static inline bool thread_is_admitted(const struct thread_facts *thread,
                                      const struct settings *settings) {
    return !settings->has_thread_filter ||
           glob_list_matches(settings->threads, thread_name_of(thread).text);
}

#endif
