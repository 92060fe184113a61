// The life of the recording in one process: its start, and what each hooked event means for it.
// All but session_prepare is async-signal-safe, keeps errno, and may be called in any state.
#ifndef PRELOAD_SESSION_H
#define PRELOAD_SESSION_H

#include "sampler/sampler.h"
#include "worker_link.h"

// Gets ready to register threads, which may be needed before our constructor has run, from inside
// an allocator. False when this process is not being sampled.
bool session_prepare(void);

// The process is about to end.
void session_exit(void);

// The same, as soon as the calling thread has forked; and its undoing, in whichever process goes
// on.
void session_exit_after_next_fork(void);
void session_cancel_exit(void);

// The calling thread is about to end by a raw system call.
void session_exit_thread(int status);

struct exec_attempt {
    struct turn turn;
    struct inheritance inheritance;
    char *run_entry; // to add to the new environment, or NULL
};

struct exec_attempt session_before_exec(char *const *environment);
void session_after_failed_exec(struct exec_attempt attempt);

// Around a call that changes credentials, namespaces or root: no worker thread exists meanwhile,
// and the next one inherits from the calling thread.
struct turn session_step_aside(void);
void session_come_back(struct turn turn);

// Ends recording for good, here and in all descendants, and puts `reason` into the log.
void session_seal(const char *reason);

// Passes news about modules to the worker and waits for it. False when it did not hear.
bool session_tell_worker(enum request_kind kind, uintptr_t number, const char *text);

#endif
