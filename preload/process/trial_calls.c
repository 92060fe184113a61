#include "process/trial_calls.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "channel/diagnostics_socket.h"
#include "sampler/next.h"
#include "sampler/signal/state.h"

// sigaction under a name that sanitizers leave alone.
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);

// A filter may hand a call to a supervisor, which need not answer.
enum { PATIENCE_SECONDS = 1 };

// The kernel writes no core file under this limit, not even to a pipe.
static void forgo_core_file(void) {
    struct rlimit64 limit = {0, 0};
    SYS(prlimit64, 0, RLIMIT_CORE, NULL, &limit);
    if (limit.rlim_cur <= 1)
        return;
    limit.rlim_cur = 1;
    SYS(prlimit64, 0, RLIMIT_CORE, &limit, NULL);
}

static void limit_life(struct trial_progress *progress) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct sys_timespec once[2] = {{0, 0}, {PATIENCE_SECONDS, 0}};
    int timer = -1;
    progress->call = "timer_create";
    SYS(timer_create, CLOCK_MONOTONIC, &event, &timer);
    progress->call = "timer_settime";
    SYS(timer_settime, timer, 0, once, NULL);
}

static void do_nothing(int number) { (void)number; }

static void return_from_handler(void) {
    NEXT(__sigaction)(SIGPROF, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sys_change_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF));
    SYS(tgkill, sys_process_id(), sys_thread_id(), SIGPROF);
}

// As in worker/perf_events.c. Each is made even if an earlier one has failed, since the program may
// have other rights later. Too small a size spares the kernel making an event.
static void set_up_perf_event(void) {
    SYS(perf_event_open, &(struct perf_event_attr){.size = 1}, sys_thread_id(), -1, -1, 0);
    SYS(wide_fcntl, -1, F_SETOWN_EX, NULL);
    SYS(wide_fcntl, -1, F_SETSIG, SIGPROF);
    SYS(wide_fcntl, -1, F_SETFL, O_ASYNC);
    SYS(map, 0, 1, PROT_READ, MAP_SHARED, -1, 0);
}

static void make_call(int number) {
    char name[THREAD_NAME_BYTES] = "";
    switch (number) {
    case SYS_map: // the loader has made these
    case SYS_mprotect:
    case SYS_openat:
    case SYS_prlimit64:
    case SYS_exit: // and these cannot be made at will
    case SYS_restart_syscall:
    case SYS_rt_sigreturn:
#ifdef SYS_sigreturn
    case SYS_sigreturn:
#endif
        break;
    case SYS_clone: // a thread must share its signal handlers
        SYS(clone, CLONE_THREAD);
        break;
    case SYS_fcntl:
#ifdef SYS_fcntl64
    case SYS_fcntl64:
#endif
        SYS(wide_fcntl, -1, F_OFD_SETLK, NULL);
        break;
    case SYS_futex:
        SYS(futex, NULL, FUTEX_WAKE_PRIVATE, 1);
        break;
    case SYS_ioctl:
        SYS(ioctl, -1, PERF_EVENT_IOC_ENABLE, 0);
        break;
    case SYS_madvise:
        SYS(madvise, 0, 0, MADV_NOHUGEPAGE);
        SYS(madvise, 0, 0, MADV_WIPEONFORK);
        SYS(madvise, 0, 0, MADV_DONTDUMP);
        SYS(madvise, 0, 0, ADVISE_GUARD_INSTALL);
        break;
    case SYS_perf_event_open:
        set_up_perf_event();
        break;
    case SYS_prctl:
        SYS(prctl, PR_GET_SECCOMP);
        SYS(prctl, PR_GET_NAME, name);
        SYS(prctl, PR_SET_NAME, name);
        break;
    case SYS_socket:
        open_diagnostics_socket();
        break;
    case SYS_unshare:
        SYS(unshare, CLONE_FILES);
        break;
    default:
        sys_call_in_vain(number);
    }
}

#define TRY(name) (progress->call = #name, make_call(SYS_##name))
#define TRY_ROW(name, functions) TRY(name);

// The parent reaps this child and says what has killed it, so their calls come first.
static void make_first_calls(struct trial_progress *progress) {
    progress->call = "prlimit64";
    forgo_core_file();
    TRY(write);
    progress->may_write = true;
    progress->call = "rt_sigprocmask";
    sys_change_mask(SIG_BLOCK, ALL_SIGNALS); // so that no handler of the host's runs here
    progress->call = "wait4";
    SYS(wait4, -1, NULL, WNOHANG | __WALL, NULL);
    progress->may_wait = true;
    progress->call = "prctl";
    SYS(prctl, PR_SET_DUMPABLE, 0);
    limit_life(progress);
    TRY(statx);
    TRY(ppoll);
    TRY(rt_sigpending);
    TRY(rt_sigtimedwait);
    progress->may_say = true;
}

static void make_unavoidable_calls(struct trial_progress *progress) {
    static const int unnamed[] = {ARCH_NEEDED_CALLS ARCH_LEGACY_CALLS};
    NEEDED_CALLS(TRY_ROW)
    OPTIONAL_CALLS(TRY_ROW)
    progress->call = "fstatfs";
    make_call(SYS_file_system_status);
    progress->call = NULL;
    for (size_t i = 0; i < sizeof unnamed / sizeof *unnamed; i++)
        make_call(unnamed[i]);
    return_from_handler();
}

#define TRY_GROUP(name, bit, CALLS) \
    if (!(skipped & (bit))) {       \
        progress->group = (bit);    \
        CALLS(TRY_ROW)              \
    }

void trial_calls_make(unsigned skipped, struct trial_progress *progress) {
    make_first_calls(progress);
    make_unavoidable_calls(progress);
    AVOIDABLE_GROUPS(TRY_GROUP)
    progress->group = 0;
    progress->call = "exit";
    SYS(exit, 0);
    __builtin_trap();
}
