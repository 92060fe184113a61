// Threads of a raw clone set their own signal state and end by the bare exit system call. One uses
// its creator's TLS, and one has none of libc's. Small runtimes and thread libraries do this.
// expect-frames: main;burn_after_the_threads
// emulator-limit: qemu refuses these flags for clone
// build: -fno-stack-protector -Wl,-z,now
#include "support/burn.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { SIZE = 256 * 1024 };

DEFINE_BURN(burn_after_the_threads)

static int leave(void *unused) {
    (void)unused;
    return (int)syscall(SYS_exit, 0);
}

static int set_signals_and_leave(void *unused) {
    static char alternate[SIZE];
    sigset_t sigprof;
    CHECK(sigemptyset(&sigprof) == 0 && sigaddset(&sigprof, SIGPROF) == 0);
    CHECK(sigprocmask(SIG_BLOCK, &sigprof, NULL) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = SIZE}, NULL) == 0);
    return leave(unused);
}

static void run(int (*function)(void *), int more_flags, void *tls) {
    static char stack[SIZE];
    static _Atomic pid_t id;
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | more_flags;
    CHECK(clone(function, stack + SIZE, flags, NULL, &id, tls, &id) > 0);
    while (id)
        sched_yield();
}

int main(void) {
    run(set_signals_and_leave, 0, NULL);
    sigset_t mask;
    stack_t alternate;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGPROF));
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
#ifndef __i386__ // where it takes a segment's descriptor
    char *reserved = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void **tls = (void **)(reserved + SIZE / 2);
    CHECK(reserved != MAP_FAILED && mprotect(tls, 1, PROT_READ | PROT_WRITE) == 0);
    *tls = tls;
    run(leave, CLONE_SETTLS, tls);
#endif
    burn_after_the_threads(0.06);
    return ok();
}
