// What the sampler needs from x86-64. Everything here is safe in signal context.
#ifndef ARCH_MACHINE_H
#define ARCH_MACHINE_H

#include <linux/audit.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "registers.h"

#define ARCH_AUDIT AUDIT_ARCH_X86_64

// Older system calls that libc prefers here to the ones that every architecture has.
#define ARCH_LEGACY_CALLS \
    SYS_access, SYS_readlink, SYS_rename, SYS_poll, SYS_dup2, SYS_newfstatat, SYS_mmap

// Enters the kernel without libc. Returns a negative errno value on failure.
static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

// Maps fresh private memory. Returns its address, or a negative errno value.
static inline long arch_map(size_t bytes, int protection, int flags) {
    return arch_system_call(SYS_mmap, 0, (long)bytes, protection, flags, -1, 0);
}

// A memcpy that no host can interpose.
static inline void arch_copy(void *to, const void *from, size_t bytes) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

// What clone takes to give a new thread the calling thread's TLS.
static inline void *arch_thread_pointer(void) {
    void *pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

static inline uintptr_t arch_stack_pointer_of(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t arch_program_counter_of(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline void arch_registers_of(const ucontext_t *context,
                                     uintptr_t registers[ARCH_REGISTER_COUNT]) {
    static const uint8_t in_dwarf_order[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[in_dwarf_order[i]];
}

#endif
