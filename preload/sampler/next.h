// The functions that our hooks stand in front of: libc's, or another preloaded library's.
#ifndef SAMPLER_NEXT_H
#define SAMPLER_NEXT_H

#include <stdbool.h>

#include "jumps.h"
#include "machine.h"

#define NEXT_EXPANDED(X, name) X(name)

#ifndef ARCH_OTHER_LOOKUPS
#define ARCH_OTHER_LOOKUPS(X)
#endif

#define NEXT_FUNCTIONS(X)                \
    X(__sigaction)                       \
    X(sigaction)                         \
    X(signal)                            \
    X(sysv_signal)                       \
    X(sigset)                            \
    X(sigignore)                         \
    X(siginterrupt)                      \
    X(__monstartup)                      \
    X(_mcleanup)                         \
    X(moncontrol)                        \
    X(profil)                            \
    X(sigaltstack)                       \
    X(sigprocmask)                       \
    X(pthread_sigmask)                   \
    X(sigpending)                        \
    X(sigtimedwait)                      \
    X(signalfd)                          \
    X(sigsuspend)                        \
    X(pselect)                           \
    X(ppoll)                             \
    X(__ppoll_chk)                       \
    X(epoll_pwait)                       \
    X(epoll_pwait2)                      \
    X(pthread_create)                    \
    X(thrd_create)                       \
    X(timer_create)                      \
    X(mq_notify)                         \
    X(aio_read)                          \
    X(aio_read64)                        \
    X(aio_write)                         \
    X(aio_write64)                       \
    X(aio_fsync)                         \
    X(aio_fsync64)                       \
    X(lio_listio)                        \
    X(lio_listio64)                      \
    X(getaddrinfo_a)                     \
    X(dlopen)                            \
    X(dlmopen)                           \
    X(dlclose)                           \
    X(iconv_close)                       \
    NEXT_EXPANDED(X, ARCH_UNWIND_LOOKUP) \
    ARCH_OTHER_LOOKUPS(X)                \
    X(getcontext)                        \
    X(setcontext)                        \
    X(swapcontext)                       \
    X(__sigsetjmp)                       \
    X(longjmp)                           \
    X(_longjmp)                          \
    X(siglongjmp)                        \
    X(__longjmp_chk)                     \
    X(munmap)                            \
    X(mprotect)                          \
    X(pkey_mprotect)                     \
    X(madvise)                           \
    X(mlockall)                          \
    X(confstr)                           \
    X(fopen)                             \
    X(fopen64)                           \
    X(_exit)                             \
    X(execve)                            \
    X(execvpe)                           \
    X(fexecve)                           \
    X(execveat)                          \
    X(posix_spawn)                       \
    X(posix_spawnp)                      \
    X(pidfd_spawn)                       \
    X(pidfd_spawnp)                      \
    X(__register_atfork)                 \
    X(wait)                              \
    X(waitpid)                           \
    X(wait3)                             \
    X(wait4)                             \
    X(waitid)                            \
    X(setrlimit)                         \
    X(setrlimit64)                       \
    X(prlimit)                           \
    X(prlimit64)                         \
    X(sched_setaffinity)                 \
    X(sched_setscheduler)                \
    X(pthread_setaffinity_np)            \
    X(pthread_setschedparam)             \
    X(_Fork)                             \
    X(clone)                             \
    X(daemon)                            \
    X(system)                            \
    X(popen)                             \
    X(setuid)                            \
    X(setgid)                            \
    X(seteuid)                           \
    X(setegid)                           \
    X(setreuid)                          \
    X(setregid)                          \
    X(setresuid)                         \
    X(setresgid)                         \
    X(setfsuid)                          \
    X(setfsgid)                          \
    X(setgroups)                         \
    X(initgroups)                        \
    X(capset)                            \
    X(mount)                             \
    X(umount2)                           \
    X(chroot)                            \
    X(pivot_root)                        \
    X(unshare)                           \
    X(setns)                             \
    X(prctl)                             \
    X(syscall)

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT };

// The first use of any function looks them all up, which allocates nothing. In place of one that
// this libc lacks, it gives a function that fails with -1 and ENOSYS.
void *next_address(enum next_function function);

bool next_exists(enum next_function function);

// Looks them all up, so that no later hook reads the loader's lists.
void next_resolve_all(void);

const char *next_name(enum next_function function);

// A hook that is called from another namespace must go on to that namespace's libc. So while the
// thread has a detour for a function, its next address is that of a stand-in, which calls the
// detour's function and shows its errno as ours.
struct detour {
    enum next_function function; // NEXT_COUNT for no detour
    void *address;
    int *error;
};

// Returns the one that the thread had.
struct detour next_set_detour(struct detour wanted);

// For a jump out of a signal handler, which may have interrupted such a hook.
void next_drop_detour(void);

// No function that is called this way has more arguments, or any but integers and pointers.
typedef long any_function(long, long, long, long, long, long, long);

#define NEXT(name) ((__typeof__(&(name)))next_address(NEXT_##name))

// What pthread_atfork calls, wherever it was linked.
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *module);

// Marks a hook.
#define EXPORT __attribute__((visibility("default")))

#endif
