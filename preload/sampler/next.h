// The functions that our hooks stand in front of: libc's, or another preloaded library's.
#ifndef SAMPLER_NEXT_H
#define SAMPLER_NEXT_H

#include "jumps.h"
#include "machine.h"

#define NEXT_EXPANDED(X, name) X(name, NULL)

// Each with the version to ask for, where libc before 2.36 would answer with an obsolete one.
#define NEXT_FUNCTIONS(X)                \
    X(__sigaction, NULL)                 \
    X(sigaction, NULL)                   \
    X(signal, NULL)                      \
    X(sysv_signal, NULL)                 \
    X(sigset, NULL)                      \
    X(sigignore, NULL)                   \
    X(siginterrupt, NULL)                \
    X(__monstartup, NULL)                \
    X(_mcleanup, NULL)                   \
    X(moncontrol, NULL)                  \
    X(profil, NULL)                      \
    X(sigaltstack, NULL)                 \
    X(sigprocmask, NULL)                 \
    X(pthread_sigmask, NULL)             \
    X(sigpending, NULL)                  \
    X(sigtimedwait, NULL)                \
    X(signalfd, NULL)                    \
    X(sigsuspend, NULL)                  \
    X(pselect, NULL)                     \
    X(ppoll, NULL)                       \
    X(__ppoll_chk, NULL)                 \
    X(epoll_pwait, NULL)                 \
    X(pthread_create, NULL)              \
    X(thrd_create, NULL)                 \
    X(timer_create, "GLIBC_2.34")        \
    X(mq_notify, NULL)                   \
    X(mprotect, NULL)                    \
    X(dlopen, NULL)                      \
    X(dlclose, NULL)                     \
    X(iconv_close, NULL)                 \
    NEXT_EXPANDED(X, ARCH_UNWIND_LOOKUP) \
    X(longjmp, NULL)                     \
    X(_longjmp, NULL)                    \
    X(siglongjmp, NULL)                  \
    X(__longjmp_chk, NULL)               \
    X(confstr, NULL)                     \
    X(_exit, NULL)                       \
    X(execve, NULL)                      \
    X(execvpe, NULL)                     \
    X(fexecve, NULL)                     \
    X(execveat, NULL)                    \
    X(posix_spawn, "GLIBC_2.15")         \
    X(posix_spawnp, "GLIBC_2.15")        \
    X(__register_atfork, NULL)           \
    X(daemon, NULL)                      \
    X(system, NULL)                      \
    X(popen, NULL)                       \
    X(setuid, NULL)                      \
    X(setgid, NULL)                      \
    X(seteuid, NULL)                     \
    X(setegid, NULL)                     \
    X(setreuid, NULL)                    \
    X(setregid, NULL)                    \
    X(setresuid, NULL)                   \
    X(setresgid, NULL)                   \
    X(setfsuid, NULL)                    \
    X(setfsgid, NULL)                    \
    X(setgroups, NULL)                   \
    X(initgroups, NULL)                  \
    X(capset, NULL)                      \
    X(mount, NULL)                       \
    X(umount, NULL)                      \
    X(umount2, NULL)                     \
    X(chroot, NULL)                      \
    X(pivot_root, NULL)                  \
    X(unshare, NULL)                     \
    X(setns, NULL)                       \
    X(prctl, NULL)                       \
    X(syscall, NULL)

#define NEXT_ENUMERATOR(name, version) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT };

// The first use of any function looks them all up, which allocates nothing.
void *next_address(enum next_function function);

// Looks them all up, so that no later hook touches the loader or clears dlerror.
void next_resolve_all(void);

#define NEXT(name) ((__typeof__(&(name)))next_address(NEXT_##name))

// What pthread_atfork calls, wherever it was linked.
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *module);

// Marks a hook.
#define EXPORT __attribute__((visibility("default")))

#endif
