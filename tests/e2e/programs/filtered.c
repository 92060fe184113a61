// filtered STEP... [-- COMMAND...]: takes the steps, and then computes or runs the command.
// A step installs a filter: `allow`, `kill=CALL`, `trap=CALL` or `refuse=CALL`. A prefix says how:
// `all:` for all threads, `unseen:` past the preload's hooks, and `aside:` on a thread that ends.
// `thread` starts an idle thread, and `spawn` makes the command a child. `threads-only` is a filter
// that kills for a fork, and `as-root` in the first place installs them all by privilege.
// `no-netlink` kills for a socket of that family.
#include "support/filters.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

DEFINE_BURN(burn_filtered)

static void *install(void *step) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    uint32_t action = strstr(step, "kill=")   ? SCMP_ACT_KILL_PROCESS
                      : strstr(step, "trap=") ? SCMP_ACT_TRAP
                                              : SCMP_ACT_ERRNO(ENOSYS);
    if (strchr(step, '='))
        add_rules(filter, action, strchr(step, '=') + 1);
    if (strstr(step, "no-netlink"))
        CHECK(seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(socket), 1,
                               SCMP_A0(SCMP_CMP_EQ, AF_NETLINK)) == 0);
    if (strcmp(step, "threads-only") == 0) {
        add_rules(filter, SCMP_ACT_ERRNO(ENOSYS), "clone3");
        CHECK(seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(clone), 1,
                               SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, 0)) == 0);
    }
    struct sock_filter code[BPF_MAXINSNS];
    int file = memfd_create("filter", MFD_CLOEXEC);
    CHECK(seccomp_export_bpf(filter, file) == 0);
    struct sock_fprog program = {pread(file, code, sizeof code, 0) / sizeof *code, code};
    long (*call)(long, ...) =
        strstr(step, "unseen:") ? dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall") : (void *)syscall;
    int flags = strstr(step, "all:") ? SECCOMP_FILTER_FLAG_TSYNC : 0;
    CHECK(call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
    return NULL;
}

static void *idle(void *unused) {
    pause();
    return unused;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "as-root") == 0)
        argv++;
    else
        CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    bool spawns = false;
    for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
        if (strcmp(*argv, "thread") == 0)
            start_thread(idle, NULL);
        else if (strcmp(*argv, "spawn") == 0)
            spawns = true;
        else if (strstr(*argv, "aside:"))
            result_of(start_thread(install, *argv));
        else
            install(*argv);
    }
    pid_t child;
    if (*argv && spawns) {
        CHECK(posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) == 0);
        return status_of(child);
    }
    CHECK(!*argv || execvp(argv[1], argv + 1) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0); // the worker starts anew from this thread
    burn_filtered(0.1);
    CHECK(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
    return 0;
}
