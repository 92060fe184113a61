#include "outside/sampling/mending.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>

#include "common/proc.h"

enum { AT_CALL = SIGTRAP | 0x80, AT_REQUEST = SIGTRAP | PTRACE_EVENT_STOP << 8 };

// Our own stop and a group stop come as events. The kernel renews the latter after we have left.
int mending_signal_of(int status) { return status >> 8 || status == AT_CALL ? 0 : status; }

// Such a signal reaches only a thread that is traced.
static bool is_ignored(pid_t tid, int number) {
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", (int)tid);
    bool is_by_default =
        number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT;
    return is_by_default ? !proc_status_has_signal(folder, "SigCgt", number, false)
                         : proc_status_has_signal(folder, "SigIgn", number, false);
}

// Whether the call would have ended here without us.
static bool is_interruption(pid_t tid, int status) {
    int number = mending_signal_of(status);
    return number ? !is_ignored(tid, number) : status != AT_REQUEST && status != AT_CALL;
}

static bool resume(pid_t tid, int status) {
    ptrace(PTRACE_SYSCALL, tid, NULL, (void *)(uintptr_t)mending_signal_of(status));
    return true;
}

static bool conclude(const struct mending *mending, pid_t tid, long result) {
    stopped_thread_return(tid, &mending->cut, result);
    return false;
}

// A socket's call may be short for a reason of its own, such as its timeout. Whatever else has
// ended it brings another stop before the next call begins. So in doubt, that call is one that
// fails.
static bool go_on(struct mending *mending, pid_t tid, int status, bool is_in_doubt) {
    struct system_call next;
    if (mending->must_end || is_interruption(tid, status) ||
        !cut_calls_next(tid, &mending->cut.call, mending->done, &next))
        return conclude(mending, tid, (long)mending->done);
    if (mending->kind == CUT_ON_SOCKET)
        cut_calls_avoid_sigpipe(&next);
    if (mending->kind == CUT_ON_SOCKET && is_in_doubt)
        next.arguments[0] = (uintptr_t)-1;
    stopped_thread_make_call(tid, &mending->cut, &next);
    return resume(tid, status);
}

bool mending_begin(struct mending *mending, pid_t tid, const struct stopped_thread *cut,
                   enum cut_kind kind, int status) {
    *mending = (struct mending){*cut, kind, (size_t)cut->result, false, mending->must_end};
    return go_on(mending, tid, status, false);
}

// What has interrupted a call shows at the next stop, before another call begins.
bool mending_advance(struct mending *mending, pid_t tid, int status) {
    struct stopped_thread now;
    if (!stopped_thread_read(tid, &now) || // or another thread has called exec, and got its id
        now.registers[ARCH_STACK_POINTER] != mending->cut.registers[ARCH_STACK_POINTER])
        return false;
    if (status != AT_CALL)
        return go_on(mending, tid, status, false);
    mending->is_in_call = !mending->is_in_call;
    if (mending->is_in_call) {
        if (mending->must_end) // since this stop has used up the request
            mending_give_up(mending, tid);
        return resume(tid, status);
    }
    if (now.result > 0 || now.was_asleep) {
        mending->done += now.result > 0 ? (size_t)now.result : 0;
        return go_on(mending, tid, status, cut_calls_was_short(&now));
    }
    // A socket tells of a broken connection only once. The next call would meet any other error.
    bool is_told_once = now.result == -ECONNRESET || now.result == -ETIMEDOUT;
    return conclude(mending, tid, is_told_once ? now.result : (long)mending->done);
}

void mending_give_up(struct mending *mending, pid_t tid) {
    mending->must_end = true;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}
