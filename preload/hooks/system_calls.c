// Hooks on prctl and syscall, through which libcap, libseccomp and language runtimes do what the
// other hooks watch for.
#include <fcntl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "heap/install.h"
#include "heap/stand_ins.h"
#include "hooks/exec.h"
#include "locks/futex_calls.h"
#include "locks/install.h"
#include "process/brief.h"
#include "process/endings.h"
#include "process/forks.h"
#include "process/rights.h"
#include "process/run.h"
#include "process/seccomp_filter.h"
#include "sampler/actions.h"
#include "sampler/alternate_stack.h"
#include "sampler/masks.h"
#include "sampler/memory_locks.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/sampler.h"
#include "sampler/shared_stacks.h"
#include "sampler/signal/host_stack.h"
#include "sampler/signal/stack_copy.h"

enum effect {
    EFFECT_NONE,
    EFFECT_ON_PRIVILEGES,
    EFFECT_KNOWN_FILTER,
    EFFECT_ENDS_RECORDING,
    EFFECT_MAY_KILL_US,
    EFFECT_TRAPS_CALLS,
    EFFECT_TRAPS_CLOCK
};

static enum effect effect_of_filter(uintptr_t address) {
    // libseccomp probes for features with a null filter, which installs nothing.
    struct sock_fprog filter;
    struct sock_filter last;
    if (address == 0 || presence_phase() == PHASE_ABSENT)
        return EFFECT_NONE;
    if (presence_phase() == PHASE_WITHDRAWN)
        return EFFECT_MAY_KILL_US;
    if (stack_copy_safely(&filter, address, sizeof filter) != sizeof filter || filter.len == 0 ||
        stack_copy_safely(&last, (uintptr_t)filter.filter + (filter.len - 1U) * sizeof last,
                          sizeof last) != sizeof last)
        return EFFECT_NONE;
    if (!seccomp_filter_spares_us(&filter))
        return seccomp_filter_spares_relays(&filter) ? EFFECT_ENDS_RECORDING : EFFECT_MAY_KILL_US;
    unsigned avoided = seccomp_filter_calls_to_avoid(&filter);
    run_avoid_calls(avoided);
    if ((avoided & (AVOID_READS | AVOID_WRITES)) && presence_is_active())
        sampler_await_other_handlers();
    return EFFECT_KNOWN_FILTER;
}

static enum effect effect_of_prctl(long option, long first, long second) {
    switch ((int)option) {
    case PR_SET_SECCOMP:
        if (first == SECCOMP_MODE_FILTER)
            return effect_of_filter((uintptr_t)second);
        return first == SECCOMP_MODE_STRICT ? EFFECT_MAY_KILL_US : EFFECT_NONE;
    case PR_SET_SYSCALL_USER_DISPATCH: // the handler's calls would raise SIGSYS, which it blocks
        return first == PR_SYS_DISPATCH_OFF ? EFFECT_NONE : EFFECT_TRAPS_CALLS;
    case PR_SET_TSC: // each later worker would inherit this, and fault as it reads the time
        return (unsigned)first == PR_TSC_SIGSEGV ? EFFECT_TRAPS_CLOCK : EFFECT_NONE;
    case PR_CAP_AMBIENT:
        return first == PR_CAP_AMBIENT_IS_SET ? EFFECT_NONE : EFFECT_ON_PRIVILEGES;
    case PR_CAPBSET_DROP:
    case PR_SET_SECUREBITS:
    case PR_SET_NO_NEW_PRIVS:
        return EFFECT_ON_PRIVILEGES;
    default:
        return EFFECT_NONE;
    }
}

#define ID_CALL(name, kind) \
    { SYS_##name, ARCH_ID_CALL(name), kind }

static const struct id_call {
    long number, wide_number;
    enum id_kind kind;
} id_calls[] = {
    ID_CALL(setuid, IDS_USER),          ID_CALL(setreuid, IDS_USER),
    ID_CALL(setresuid, IDS_USER),       ID_CALL(setgid, IDS_GROUP),
    ID_CALL(setregid, IDS_GROUP),       ID_CALL(setresgid, IDS_GROUP),
    ID_CALL(setfsuid, IDS_FILE_USER),   ID_CALL(setfsgid, IDS_FILE_GROUP),
    ID_CALL(setgroups, IDS_GROUP_LIST),
};

static const struct id_call *find_id_call(long number) {
    for (size_t i = 0; i < sizeof id_calls / sizeof *id_calls; i++)
        if (id_calls[i].number == number || id_calls[i].wide_number == number)
            return &id_calls[i];
    return NULL;
}

static enum effect effect_of_call(long number, long first, long second, long third) {
    switch (number) {
    case SYS_prctl:
        return effect_of_prctl(first, second, third);
    case SYS_seccomp:
        if ((unsigned)first == SECCOMP_SET_MODE_FILTER)
            return effect_of_filter((uintptr_t)third);
        return (unsigned)first == SECCOMP_SET_MODE_STRICT && (unsigned)second == 0
                   ? EFFECT_MAY_KILL_US
                   : EFFECT_NONE;
    case SYS_capset:
    case SYS_mount:
    case SYS_umount2:
    case SYS_move_mount:
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_unshare:
    case SYS_setns:
    case SYS_landlock_restrict_self:
        return EFFECT_ON_PRIVILEGES;
    default:
        return EFFECT_NONE;
    }
}

// rights_come_back must follow.
static bool prepare_for(enum effect effect) {
    if (effect == EFFECT_ON_PRIVILEGES || effect == EFFECT_KNOWN_FILTER)
        return rights_step_aside();
    if (effect == EFFECT_ENDS_RECORDING || effect == EFFECT_MAY_KILL_US)
        endings_seal("the program installed a seccomp filter that could kill it for the "
                     "profiler's system calls, so recording ended there");
    if (effect == EFFECT_TRAPS_CALLS)
        endings_seal("the program began to intercept its own system calls, which would include "
                     "the profiler's, so recording ended there");
    if (effect == EFFECT_TRAPS_CLOCK)
        endings_seal("the program forbade reading the processor's clock, which the profiler "
                     "needs, so recording ended there");
    if (effect == EFFECT_MAY_KILL_US || effect == EFFECT_TRAPS_CALLS)
        actions_stop_relaying();
    return false;
}

// The folder has a link for each thread, and two more. False without /proc.
static bool is_only_thread(void) {
    struct statx folder;
    folder.stx_nlink = 0;
    SYS(statx, AT_FDCWD, "/proc/self/task", 0, STATX_NLINK, &folder);
    return folder.stx_nlink == 3;
}

// The kernel says only how many filters a thread has. That shows them all to be known only if each
// that we count is on every thread.
static void count_filter(bool is_for_all_threads) {
    if (is_for_all_threads || is_only_thread())
        run_count_filter();
}

static void read_arguments(va_list list, long *arguments, size_t count) {
    for (size_t i = 0; i < count; i++)
        arguments[i] = va_arg(list, long);
}

EXPORT int prctl(int option, ...) {
    long a[4];
    va_list list;
    va_start(list, option);
    read_arguments(list, a, 4);
    va_end(list);
    enum effect effect = effect_of_prctl(option, a[0], a[1]);
    bool is_aside = prepare_for(effect);
    int result = NEXT(prctl)(option, a[0], a[1], a[2], a[3]);
    if (effect == EFFECT_KNOWN_FILTER && is_aside && result == 0)
        count_filter(false);
    rights_come_back(is_aside);
    return result;
}

// An action as the kernel takes it, on every architecture that we know.
struct kernel_action {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    signal_set mask;
};

static int change_sigprof_action(const struct kernel_action *action,
                                 struct kernel_action *previous) {
    struct sigaction wanted = {.sa_handler = SIG_DFL}, before;
    if (action) {
        wanted.sa_handler = action->handler;
        wanted.sa_flags = (int)action->flags;
        *(signal_set *)&wanted.sa_mask = action->mask;
    }
    masks_settle_foreign_child();
    int result = actions_change(SIGPROF, action ? &wanted : NULL, &before);
    if (result == 0 && previous)
        *previous = (struct kernel_action){before.sa_handler, (unsigned)before.sa_flags,
                                           before.sa_restorer, *(signal_set *)&before.sa_mask};
    return result;
}

// Unlike libc's, this one leaves libc's own two signals to the caller.
static int change_kernel_mask(int how, const sigset_t *signals, sigset_t *previous) {
    return (int)NEXT(syscall)(SYS_rt_sigprocmask, how, signals, previous, sizeof(signal_set));
}

static bool is_readable(long address, size_t bytes) {
    struct kernel_action room;
    return address == 0 || stack_copy_safely(&room, (uintptr_t)address, bytes) == bytes;
}

// An SA_ONSTACK handler that is set this way gets no relay.
static long change_other_action(const long a[6]) {
    const struct kernel_action *action = (const void *)a[1];
    struct kernel_action *previous = (void *)a[2];
    if (action && presence_is_installed() && is_readable(a[1], sizeof *action) &&
        (action->flags & SA_ONSTACK))
        alternate_stack_step_back();
    long result = NEXT(syscall)(SYS_rt_sigaction, a[0], action, previous, a[3]);
    const struct relayed *relayed = NULL;
    if (result == 0 && previous)
        relayed = host_stack_relayed_by((signal_handler *)(uintptr_t)previous->handler);
    if (relayed) {
        previous->handler = (sighandler_t)(uintptr_t)relayed->handler;
        previous->mask = relayed->mask;
    }
    return result;
}

// False unless this call may wait under a temporary mask.
static bool find_mask(long number, const long a[6], struct masked_wait *wait) {
    enum { IO_URING_EXTENDED = 1 << 3, IO_URING_REGISTERED = 1 << 6 };
    switch (number) {
    case SYS_rt_sigsuspend:
        wait->mask = (const void *)a[0];
        return true;
#ifdef SYS_ppoll_time64
    case SYS_ppoll_time64:
#endif
    case SYS_ppoll:
        wait->mask = (const void *)a[3];
        return true;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        wait->mask = (const void *)a[4];
        return true;
#ifdef SYS_pselect6_time64
    case SYS_pselect6_time64:
    case SYS_io_pgetevents_time64:
#endif
    case SYS_pselect6:
    case SYS_io_pgetevents:
        *wait = (struct masked_wait){.mask = (const void *)a[5], .is_indirect = true};
        return true;
    case SYS_io_uring_enter:
        *wait = (struct masked_wait){.mask = (const void *)a[4],
                                     .is_indirect = a[3] & IO_URING_EXTENDED};
        return !(a[3] & IO_URING_REGISTERED);
    default:
        return false;
    }
}

// A relay looks for the mask only in a small frame just above the call's.
__attribute__((noinline)) static long wait_under(struct masked_wait wait, long number,
                                                 const long a[6]) {
    return NOTING_MASK(wait.mask, wait.is_indirect,
                       NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

// The recorder names a call by following its number back through this code, which is therefore
// small, and keeps the number in a register that lasts.
__attribute__((noinline)) static long pass_on(long number, const long a[6]) {
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    __asm__ volatile("" : : "r"(number));
    return result;
}

// False unless this call makes a child that goes on with the caller's stack.
static bool find_clone_flags(long number, const long a[6], uint64_t *flags) {
    struct clone_args arguments;
    switch (number) {
#ifdef SYS_fork
    case SYS_fork:
        *flags = SIGCHLD;
        return true;
#endif
    case SYS_clone:
        *flags = (unsigned long)a[0];
        return a[1] == 0;
    case SYS_clone3:
        if (!presence_is_installed() ||
            stack_copy_safely(&arguments, (uintptr_t)a[0], CLONE_ARGS_SIZE_VER0) !=
                CLONE_ARGS_SIZE_VER0)
            return false;
        *flags = arguments.flags;
        return arguments.stack == 0;
    default:
        return false;
    }
}

// As in hooks/restrictions.c.
static bool needs_worker_first(long number, const long a[6]) {
    switch (number) {
    case SYS_setrlimit:
        return brief_is_hurt_by_limit((int)a[0]);
    case SYS_prlimit64:
        return a[2] && brief_is_hurt_by_limit((int)a[1]);
    case SYS_clone:
        return a[0] & CLONE_THREAD;
    default:
        return number == SYS_mlockall || number == SYS_sched_setaffinity ||
               number == SYS_sched_setscheduler || number == SYS_sched_setattr;
    }
}

static long make_call(long number, const long a[6]) {
    if (needs_worker_first(number, a))
        brief_get_worker();
    bool is_installed = presence_is_installed();
    if (number == SYS_rt_sigaction && is_installed && (int)a[0] == SIGPROF &&
        a[3] == sizeof(signal_set) && is_readable(a[1], sizeof(struct kernel_action)))
        return change_sigprof_action((const void *)a[1], (void *)a[2]);
    if (number == SYS_rt_sigaction)
        return change_other_action(a);
    if (number == SYS_rt_sigprocmask && is_installed && a[3] == sizeof(signal_set) &&
        is_readable(a[1], sizeof(signal_set)))
        return masks_change(change_kernel_mask, (int)a[0], (const void *)a[1], (void *)a[2]);
    if (number == SYS_sigaltstack)
        return alternate_stack_change((const void *)a[0], (void *)a[1]);
    struct masked_wait wait = {0};
    if (find_mask(number, a, &wait) && wait.mask)
        return wait_under(wait, number, a);
    if (number == SYS_mlockall)
        return memory_locks_lock_all((int)a[0]);
    if (number == SYS_execve)
        return exec_run(
            (struct exec_call){EXEC_PATH, -1, 0, (const char *)a[0], (char **)a[1], (char **)a[2]});
    if (number == SYS_execveat)
        return exec_run((struct exec_call){EXEC_AT, (int)a[0], (int)a[4], (const char *)a[1],
                                           (char **)a[2], (char **)a[3]});
    uint64_t clone_flags;
    if (find_clone_flags(number, a, &clone_flags) && forks_begin_bare(clone_flags)) {
        long child = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
        forks_end_bare(child == 0);
        return child;
    }
    if (number == SYS_exit_group)
        endings_exit();
    if (number == SYS_exit)
        endings_exit_thread((int)a[0]);

    const struct id_call *id_call = find_id_call(number);
    bool is_watched = id_call && rights_before_id_change();
    enum effect effect = effect_of_call(number, a[0], a[1], a[2]);
    bool is_aside = prepare_for(effect);
    long result = pass_on(number, a);
    if (effect == EFFECT_KNOWN_FILTER && is_aside && result == 0)
        count_filter(number == SYS_seccomp && ((unsigned long)a[1] & SECCOMP_FILTER_FLAG_TSYNC));
    if (id_call)
        rights_after_id_change(is_watched, id_call->kind);
    rights_come_back(is_aside);
    return result;
}

EXPORT long syscall(long number, ...) {
    long a[6];
    va_list list;
    va_start(list, number);
    read_arguments(list, a, 6);
    va_end(list);
    if (is_futex_call(number)) // by far the most common
        return locks_are_installed()
                   ? futex_calls_make(pass_on, number, a, __builtin_return_address(0))
                   : pass_on(number, a);
    shared_stacks_before_call(number, (uintptr_t)a[0], (uintptr_t)a[1], (int)a[2]);
    if (mappings_are_changed_by(number) && !heap_is_allocator(__builtin_return_address(0)))
        return mappings_make_call(pass_on, number, a);
    return make_call(number, a);
}
