// The registers of a thread that ptrace has stopped.
//
// A stop wakes a thread that has just begun to wait. The kernel starts most calls again, but ends a
// few, such as epoll_wait, with EINTR. On x86 a tracer can have those restarted too. Elsewhere the
// kernel has decided by then, and has overwritten the first argument, so no thread is stopped
// there.
#ifndef OUTSIDE_SAMPLING_STOPPED_THREAD_H
#define OUTSIDE_SAMPLING_STOPPED_THREAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/proc.h"
#include "registers.h"

enum { CAN_STOP_THREADS = ARCH_ELF_MACHINE == EM_X86_64 };

// The instructions `syscall` and `pop %rdx`, each with a `ret`.
#define CALL_AND_RETURN "\x0f\x05\xc3"
#define POP_AND_RETURN "\x5a\xc3"

struct call_code {
    uintptr_t call, pop; // the addresses of those; the second may be 0
};

struct stopped_thread {
    uintptr_t registers[ARCH_REGISTER_COUNT];
    uintptr_t handle;        // its pthread_t
    struct system_call call; // that it is returning from; the number is -1 if there is none
    long result;
    bool follows_fault;
    bool was_asleep; // in that call, or about to be
};

// False when the thread is gone, or now runs a program for another architecture.
bool stopped_thread_read(pid_t tid, struct stopped_thread *thread);

// Sees to it that the stop causes no EINTR.
void stopped_thread_restart_wait(pid_t tid, const struct stopped_thread *thread);

// Whether the thread is about to go on after a call of the native kind, with `result`.
bool stopped_thread_follows_call(pid_t tid, const struct stopped_thread *thread);

// Puts text under the stack of a program that is about to begin. Returns its address, or 0.
uintptr_t stopped_thread_put_text(pid_t tid, const struct stopped_thread *thread, const char *text);

// Has a program that is about to begin make a call first. If that returns, the program begins, and
// `code.pop` clears the register in which a static one looks for a function to run at its exit.
void stopped_thread_call_first(pid_t tid, const struct stopped_thread *thread,
                               struct call_code code, const struct system_call *call);

// For a thread that followed a call when it was read. The first has it make a call by the same
// instruction, and the second puts it back as it was, but for the result.
void stopped_thread_make_call(pid_t tid, const struct stopped_thread *thread,
                              const struct system_call *call);
void stopped_thread_return(pid_t tid, const struct stopped_thread *thread, long result);

#endif
