// The tracee is a forked child under ptrace.
#include "../tracee.h"

#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../self.h"

enum { LONGEST_CALL = 15, MOST_STACK_BYTES = 256 << 10 };

// The words of a user_regs_struct that hold the registers, in x86-64's layout and in i386's.
static const uint8_t LONG_PLACES[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
static const uint8_t SHORT_PLACES[] = {6, 1, 2, 0, 15, 5, 3, 4, 12};

static pid_t child;
static uintptr_t registers[ARCH_REGISTER_COUNT];

static int wait_for_stop(void) {
    int status;
    uintptr_t words[sizeof(struct user_regs_struct) / sizeof(uintptr_t)];
    if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status) ||
        ptrace(PTRACE_GETREGS, child, NULL, words) != 0)
        errx(1, "the child cannot be traced, or has ended");
    const uint8_t *places = sizeof(uintptr_t) == 8 ? LONG_PLACES : SHORT_PLACES;
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        registers[i] = words[places[i]];
    return WSTOPSIG(status);
}

int tracee_step(int signal) {
    ptrace(PTRACE_SINGLESTEP, child, NULL, (void *)(intptr_t)signal);
    int stop = wait_for_stop();
    return stop == SIGTRAP ? 0 : stop;
}

// A stack grows only when it is touched, and process_vm_readv finds nothing below its mapping.
static __attribute__((noinline)) void grow_stack(void) {
    char room[MOST_STACK_BYTES];
    explicit_bzero(room, sizeof room);
}

uintptr_t tracee_start(void (*function)(void)) {
    grow_stack();
    child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            function();
        _exit(1);
    }
    wait_for_stop();
    while (registers[ARCH_PROGRAM_COUNTER] != (uintptr_t)function)
        tracee_step(0);
    return self_stack_top();
}

void tracee_end(void) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

const uintptr_t *tracee_registers(void) { return registers; }

size_t tracee_read(void *to, uintptr_t from, size_t bytes) {
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    ssize_t got = process_vm_readv(child, &local, 1, &remote, 1, 0);
    if (got <= 0)
        err(1, "reading the child");
    return (size_t)got;
}

struct link tracee_return_link(void) {
    struct link link = {.sp = registers[ARCH_STACK_POINTER] + sizeof(uintptr_t)};
    tracee_read(&link.address, registers[ARCH_STACK_POINTER], sizeof link.address);
    return link;
}

bool tracee_has_called(uintptr_t pc, uintptr_t sp) {
    struct link link = tracee_return_link();
    return link.sp == sp && link.address != registers[ARCH_PROGRAM_COUNTER] &&
           link.address - pc - 1 < LONGEST_CALL;
}
