#include "outside/sampling/stopped_thread.h"

#ifdef __x86_64__

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    // The kernel's own result for "start again, unless a signal handler runs". So an EINTR that the
    // program has earned stays one.
    RESTART_UNLESS_HANDLED = 514,
    FIRST_RESTART = 512,
    LAST_RESTART = 516,
    RESUME_FLAG = 1 << 16, // which the processor sets for a fault
    CALL_INSTRUCTION = 0x050f,
    CALL_INSTRUCTION_BYTES = 2,
    FIRST_CALL_WORDS = 3, // on the stack
};

static bool read_registers(pid_t tid, struct user_regs_struct *set) {
    struct iovec room = {set, sizeof *set};
    return ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &room) == 0 &&
           room.iov_len == sizeof *set;
}

bool stopped_thread_read(pid_t tid, struct stopped_thread *thread) {
    struct user_regs_struct set;
    if (!read_registers(tid, &set))
        return false;
    long number = (long)set.orig_rax < 0 ? -1 : (long)set.orig_rax, result = (long)set.rax;
    *thread = (struct stopped_thread){
        {set.rax, set.rdx, set.rcx, set.rbx, set.rsi, set.rdi, set.rbp, set.rsp, set.r8, set.r9,
         set.r10, set.r11, set.r12, set.r13, set.r14, set.r15, set.rip},
        set.fs_base,
        {number, {set.rdi, set.rsi, set.rdx, set.r10, set.r8, set.r9}},
        result,
        set.eflags & RESUME_FLAG,
        number >= 0 && (result == -EINTR || (result <= -FIRST_RESTART && result >= -LAST_RESTART)),
    };
    return true;
}

// close has done its work whatever it returns.
void stopped_thread_restart_wait(pid_t tid, const struct stopped_thread *thread) {
    if (thread->call.number >= 0 && thread->call.number != SYS_close && thread->result == -EINTR)
        ptrace(PTRACE_POKEUSER, tid, (void *)offsetof(struct user, regs.rax),
               (void *)(long)-RESTART_UNLESS_HANDLED);
}

// A call that the kernel has wound back has its own number in the result's place.
bool stopped_thread_follows_call(pid_t tid, const struct stopped_thread *thread) {
    uintptr_t instruction = thread->registers[ARCH_PROGRAM_COUNTER] - CALL_INSTRUCTION_BYTES;
    return thread->call.number >= 0 &&
           (uint16_t)ptrace(PTRACE_PEEKTEXT, tid, (void *)instruction, NULL) == CALL_INSTRUCTION;
}

// All change at once, and the kernel is told of no call that it could start again.
static void set_registers(pid_t tid, uintptr_t instruction, uintptr_t stack, long number_or_result,
                          const uintptr_t *arguments) {
    struct user_regs_struct set;
    if (!read_registers(tid, &set))
        return;
    set.rip = instruction;
    set.rsp = stack;
    set.orig_rax = (unsigned long)-1;
    set.rax = (unsigned long)number_or_result;
    unsigned long long *places[CALL_ARGUMENT_COUNT] = {&set.rdi, &set.rsi, &set.rdx,
                                                       &set.r10, &set.r8,  &set.r9};
    for (size_t i = 0; i < CALL_ARGUMENT_COUNT; i++)
        *places[i] = arguments[i];
    ptrace(PTRACE_SETREGS, tid, NULL, &set);
}

uintptr_t stopped_thread_put_text(pid_t tid, const struct stopped_thread *thread,
                                  const char *text) {
    size_t length = strlen(text), count = length / sizeof(uintptr_t) + 1;
    uintptr_t start =
        thread->registers[ARCH_STACK_POINTER] - (FIRST_CALL_WORDS + count) * sizeof start;
    for (size_t at = 0; at <= length; at += sizeof start) {
        uintptr_t word = 0;
        memcpy(&word, text + at, strnlen(text + at, sizeof word));
        if (ptrace(PTRACE_POKEDATA, tid, (void *)(start + at), (void *)word) != 0)
            return 0;
    }
    return start;
}

void stopped_thread_call_first(pid_t tid, const struct stopped_thread *thread,
                               struct call_code code, const struct system_call *call) {
    const uintptr_t words[FIRST_CALL_WORDS] = {thread->registers[ARCH_PROGRAM_COUNTER], 0,
                                               code.pop};
    uintptr_t slot = thread->registers[ARCH_STACK_POINTER];
    for (size_t i = 0; i < (code.pop ? sizeof words / sizeof *words : 1); i++)
        if (ptrace(PTRACE_POKEDATA, tid, (void *)(slot -= sizeof slot), (void *)words[i]) != 0)
            return;
    set_registers(tid, code.call, slot, call->number, call->arguments);
}

void stopped_thread_make_call(pid_t tid, const struct stopped_thread *thread,
                              const struct system_call *call) {
    set_registers(tid, thread->registers[ARCH_PROGRAM_COUNTER] - CALL_INSTRUCTION_BYTES,
                  thread->registers[ARCH_STACK_POINTER], call->number, call->arguments);
}

void stopped_thread_return(pid_t tid, const struct stopped_thread *thread, long result) {
    set_registers(tid, thread->registers[ARCH_PROGRAM_COUNTER],
                  thread->registers[ARCH_STACK_POINTER], result, thread->call.arguments);
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool stopped_thread_read(pid_t tid, struct stopped_thread *thread) { return false; }

void stopped_thread_restart_wait(pid_t tid, const struct stopped_thread *thread) {}

bool stopped_thread_follows_call(pid_t tid, const struct stopped_thread *thread) { return false; }

uintptr_t stopped_thread_put_text(pid_t tid, const struct stopped_thread *thread,
                                  const char *text) {
    return 0;
}

void stopped_thread_call_first(pid_t tid, const struct stopped_thread *thread,
                               struct call_code code, const struct system_call *call) {}

void stopped_thread_make_call(pid_t tid, const struct stopped_thread *thread,
                              const struct system_call *call) {}

void stopped_thread_return(pid_t tid, const struct stopped_thread *thread, long result) {}

#endif
