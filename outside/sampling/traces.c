#include "outside/sampling/traces.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "outside/process/trial.h"
#include "outside/sampling/cut_calls.h"
#include "outside/sampling/lost_rights.h"
#include "outside/sampling/seizure.h"

enum { AT_EXEC = SIGTRAP | PTRACE_EVENT_EXEC << 8 };

// A request that has no effect shows what a seccomp filter does with ptrace.
static int request_nothing(void) {
    return ptrace(PTRACE_CONT, getpid(), NULL, NULL) != 0 && errno != ESRCH ? errno : 0;
}

// Opening its memory takes the same rights.
int traces_try(const struct folder *folder) {
    static _Atomic int filter_error = UNTRIED;
    if (!CAN_STOP_THREADS)
        return ENOTSUP;
    int memory = folder_open_file(folder, "mem", O_RDONLY);
    if (memory < 0)
        return errno;
    close(memory);
    return trial_once(&filter_error, request_nothing);
}

static size_t place_of(const struct traces *traces, pid_t tid) {
    size_t place = 0;
    while (place < traces->count && traces->items[place].tid != tid)
        place++;
    return place;
}

bool traces_hold(const struct traces *traces, pid_t tid) {
    return place_of(traces, tid) < traces->count;
}

static void forget(struct traces *traces, size_t place) {
    if (place < traces->count)
        traces->items[place] = traces->items[--traces->count];
}

bool traces_begin(struct traces *traces, pid_t pid, pid_t tid) {
    pid_t others[MOST_TRACES];
    size_t count = 0;
    for (size_t i = 0; i < traces->count; i++)
        if (traces->items[i].pid == pid)
            others[count++] = traces->items[i].tid;
    if (traces->count == MOST_TRACES || !seizure_make(tid, others, count))
        return false;
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0) // its exec has given it the process's id
        ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
    traces->items[traces->count++] = (struct trace){.pid = pid, .tid = tid};
    return true;
}

// Returns whether the thread stays traced. `trace` is NULL for one whose exec has changed its id.
static bool handle_first_stop(const struct traces *traces, struct trace *trace, pid_t tid,
                              int status) {
    struct stopped_thread stopped;
    if (!stopped_thread_read(tid, &stopped))
        return false;
    stopped_thread_restart_wait(tid, &stopped);
    bool starts_again = lost_rights_restore(tid, &stopped);
    if (!trace)
        return false;
    enum cut_kind cut = cut_calls_judge(tid, &stopped);
    traces->look(traces->context, trace, &stopped, starts_again || cut != CUT_NONE);
    if (cut == CUT_REPEATABLE)
        stopped_thread_make_call(tid, &stopped, &stopped.call);
    trace->is_mending = cut == CUT_UNFINISHED || cut == CUT_ON_SOCKET;
    return trace->is_mending && mending_begin(&trace->mending, tid, &stopped, cut, status);
}

// The same. One that cannot be let go is being killed, and its end will come to us.
//
// The stop within an exec keeps a program from running on before our request has come. Its
// registers can be set only at the next, once that call has returned. A thread whose id has changed
// takes no request until that stop has been waited for, and it has no signal to lose.
static bool handle_stop(const struct traces *traces, struct trace *trace, pid_t tid, int status) {
    if (status == AT_EXEC) {
        waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WSTOPPED | (OUR_ENDS & ~WEXITED));
        if (trace) // which was that of a thread that the exec has ended
            trace->is_mending = false;
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
        ptrace(PTRACE_CONT, tid, NULL, NULL);
        return true;
    }
    return (trace && trace->is_mending ? mending_advance(&trace->mending, tid, status)
                                       : handle_first_stop(traces, trace, tid, status)) ||
           ptrace(PTRACE_DETACH, tid, NULL, (void *)(uintptr_t)mending_signal_of(status)) != 0;
}

// A thread's exec gives it the process's id.
static size_t place_after_exec(struct traces *traces, pid_t tid) {
    size_t place = place_of(traces, tid);
    for (size_t i = 0; place == traces->count && i < traces->count; i++)
        if (traces->items[i].pid == tid)
            traces->items[place = i] = (struct trace){.pid = tid, .tid = tid};
    return place;
}

// Waiting for a stop would clear its signal, which would be lost if we died then. So a stop is only
// looked at.
void traces_handle_news(struct traces *traces) {
    for (siginfo_t news = {.si_pid = 0};
         waitid(P_ALL, 0, &news, WSTOPPED | WNOWAIT | OUR_ENDS) == 0 && news.si_pid != 0;
         news.si_pid = 0) {
        pid_t tid = news.si_pid;
        size_t place = place_after_exec(traces, tid);
        struct trace *trace = place < traces->count ? &traces->items[place] : NULL;
        int status = news.si_status;
        if (news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED)
            waitid(P_PID, (id_t)tid, &news, OUR_ENDS); // for its parent's sake
        else if (handle_stop(traces, trace, tid, status))
            continue;
        forget(traces, place);
    }
}

static bool is_ours(pid_t tid) {
    return waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WNOWAIT | OUR_ENDS) == 0;
}

// A first thread that has ended before the others stays, since its parent hears of the process's
// end only after us.
void traces_forget_ended(struct traces *traces) {
    for (size_t place = traces->count; place-- > 0;) {
        struct trace *trace = &traces->items[place];
        struct proc_status status;
        if (is_ours(trace->tid))
            trace->is_mending &= proc_status_of(trace->tid, &status) && !status.is_zombie;
        else if (is_ours(trace->pid) && !traces_hold(traces, trace->pid)) // after its exec
            *trace = (struct trace){.pid = trace->pid, .tid = trace->pid};
        else
            forget(traces, place);
    }
}

void traces_give_up(struct traces *traces) {
    for (struct trace *trace = traces->items; trace < traces->items + traces->count; trace++)
        mending_give_up(&trace->mending, trace->tid);
}
