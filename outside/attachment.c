#include "outside/attachment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "common/environment.h"
#include "common/settings/launch.h"
#include "common/settings/reading.h"
#include "outside/loans.h"
#include "outside/logs.h"
#include "outside/process/now.h"
#include "outside/process/trial.h"
#include "outside/refusals.h"
#include "recorder/modules/modules.h"
#include "tools/base/message.h"

enum { MOST_LISTINGS = 4, ENTRY_BYTES = 2 * PATH_MAX };

// A stop costs the thread far more than a perf event's sample does.
#define PTRACE_RATE "hz=100"
enum { MOST_STOPS_BESIDE_PERF = 250 }; // in a second

struct opening {
    struct session *session;
    const struct folder *folder;
    pid_t *tids; // of those that have been tried
    size_t count, sorted_count;
    int error;
};

static int compare_tids(const void *left, const void *right) {
    return (*(const pid_t *)left > *(const pid_t *)right) -
           (*(const pid_t *)left < *(const pid_t *)right);
}

static void open_events_of(void *context, int tid) {
    struct opening *opening = context;
    if (opening->error ||
        (opening->sorted_count > 0 &&
         bsearch(&tid, opening->tids, opening->sorted_count, sizeof tid, compare_tids)))
        return;
    pid_t *grown = realloc(opening->tids, (opening->count + 1) * sizeof tid);
    if (!grown) {
        opening->error = ENOMEM;
        return;
    }
    opening->tids = grown;
    opening->tids[opening->count++] = tid;
    struct rings *rings = &opening->session->rings;
    size_t earlier_count = rings->event_count;
    int error = rings_add_thread(rings, opening->folder->pid, tid);
    char name[32];
    snprintf(name, sizeof name, "task/%d", tid);
    if (faccessat(opening->folder->descriptor, name, F_OK, 0) != 0) // the id may be a stranger's
        rings_keep_events(rings, earlier_count);
    else if (error != ESRCH)
        opening->error = error;
}

// A thread may be started by one that has no events yet, so the list is read until it has no news.
static int open_events(struct session *session, struct member *member) {
    struct opening opening = {session, &member->folder, NULL, 0, 0, 0};
    for (int i = 0; i < MOST_LISTINGS; i++) {
        folder_list(&member->folder, "task", open_events_of, &opening);
        if (opening.count == opening.sorted_count)
            break;
        qsort(opening.tids, opening.sorted_count = opening.count, sizeof(pid_t), compare_tids);
    }
    free(opening.tids);
    if (opening.error)
        rings_remove_process(&session->rings, member->folder.pid);
    return opening.error;
}

// Too small a size spares the kernel making an event.
static int make_perf_calls(void) {
    syscall(SYS_perf_event_open, &(struct perf_event_attr){.size = 1}, 0, -1, -1, 0);
    (void)mmap(NULL, 1, PROT_READ, MAP_SHARED, -1, 0);
    ioctl(-1, PERF_EVENT_IOC_SET_OUTPUT, -1);
    return 0;
}

static int try_perf(struct session *session, struct member *member) {
    static _Atomic int filter_error = UNTRIED;
    const struct outside_order *order = session->order;
    if (session->settings.clock != CLOCK_CHOICE_PERF &&
        trial_once(&filter_error, make_perf_calls) != 0)
        return EPERM;
    bool reaches_children = !order->is_beside_preload && !order->is_deputy;
    int error = session->rings.count
                    ? 0
                    : rings_init(&session->rings, &session->settings, reaches_children);
    if (!error)
        error = open_events(session, member);
    if (error && session->method != SAMPLING_BY_PERF)
        rings_deinit(&session->rings);
    return error;
}

static int try_ptrace(const struct member *member) {
    uint64_t tracer = proc_status_value(member->folder.path, "TracerPid", 10);
    int error = traces_try(&member->folder);
    // Our own stop may have run into an exec.
    bool is_foreign = tracer && syscall(SYS_tgkill, getpid(), (pid_t)tracer, 0) != 0;
    return error ? error : is_foreign ? EBUSY : 0;
}

static void choose_ptrace(struct session *session) {
    static struct settings slower;
    const char *rate = environment_find(session->order->environment, "PROFILE_HZ");
    if (session->method != SAMPLING_BY_PTRACE && !(rate && rate[0]) &&
        settings_change(&session->settings, PTRACE_RATE, say, &slower, &(bool){false}))
        session->settings = slower;
    session->method = SAMPLING_BY_PTRACE;
}

// The first refusal is explained, and that of each process that was named.
static bool is_worth_telling(struct session *session, struct member *member) {
    struct proc_status status;
    // One that is ending is waited for, since it may leave a daemon behind.
    if (!folder_is_alive(&member->folder, &status) || (status.is_exiting && !status.is_zombie))
        return false;
    bool is_worth = !member->was_explained && !status.is_exiting &&
                    (!session->has_explained || member->is_named);
    session->has_explained |= is_worth;
    member->was_explained |= is_worth;
    member->is_refused = true;
    return is_worth;
}

bool attachment_prepare(struct session *session, struct member *member) {
    if (member->has_lost_events)
        member->has_events = member->has_lost_events = false;
    if (member->has_events || member->is_refused)
        return !member->is_refused;
    uint64_t clock = session->settings.clock;
    int perf_error = session->perf_error, ptrace_error = 0;
    if (clock != CLOCK_CHOICE_TIMER && session->method != SAMPLING_BY_PTRACE &&
        !(perf_error = try_perf(session, member))) {
        session->method = SAMPLING_BY_PERF;
        return member->has_events = true;
    }
    if (clock != CLOCK_CHOICE_PERF && session->method != SAMPLING_BY_PERF &&
        !(ptrace_error = try_ptrace(member))) {
        choose_ptrace(session);
        session->perf_error = perf_error;
        return true;
    }
    // The thread through which we looked has ended, so the next search tries another.
    if (ptrace_error != ENOENT && ptrace_error != ESRCH && is_worth_telling(session, member)) {
        say("process %d cannot be recorded%s:", (int)member->folder.pid,
            session->order->is_beside_preload
                ? " from outside, as a program has to be that does not load the library"
                : "");
        refusals_explain(&member->folder, perf_error, ptrace_error);
    }
    return false;
}

// False for a program of another run. One that a recorded program has become by exec is told where
// the account stands.
static bool join_run(const struct session *session, struct member *member) {
    char entry[ENTRY_BYTES], *at = entry + strlen("r00");
    if (folder_read_variable(&member->folder, LAUNCH_VARIABLE, entry, sizeof entry) &&
        strtoull(entry, NULL, 16) != session->order->run.id)
        return false;
    if (!folder_read_variable(&member->folder, RUN_VARIABLE, entry, sizeof entry) ||
        strlen(entry) < strlen("r00:"))
        return true;
    uint64_t fields[FIELD_COUNT] = {0};
    for (size_t i = 0; i < FIELD_COUNT && *at == ':'; i++)
        fields[i] = strtoull(at + 1, &at, 16);
    uint64_t pid = fields[FIELD_PID], inner_pid = (uint64_t)remote_inner_pid(&member->folder);
    if (pid == inner_pid && fields[FIELD_LOGGED_CPU_NS] >= member->handover.cpu_ns) {
        member->handover.key = fields[FIELD_PROCESS_KEY];
        member->handover.cpu_ns = fields[FIELD_LOGGED_CPU_NS];
        struct proc_status status;
        if (proc_status_in(member->folder.path, &status))
            member->handover.children_ns = ticks_to_ns(status.children_cpu_ticks);
    }
    return true;
}

static bool is_ours(struct session *session, struct member *member) {
    if (!session->order->is_beside_preload)
        return member->kind != PROGRAM_FOREIGN;
    if (member->kind == PROGRAM_OUT_OF_REACH && !join_run(session, member))
        member->kind = PROGRAM_PRELOADABLE; // which is as much someone else's
    return member->kind == PROGRAM_OUT_OF_REACH;
}

static void pass_on(struct session *session, struct member *member) {
    const struct outside_order *order = session->order;
    if (order->is_deputy || member->is_refused)
        return;
    if (loans_make(session, member)) {
        if (order->is_beside_preload && !member->is_named)
            session->family.last_catch_ns = monotonic_ns();
    } else if (!order->is_beside_preload && is_worth_telling(session, member)) {
        say("process %d cannot be recorded: it is built for another architecture than prof-run%s",
            (int)member->folder.pid,
            !order->deputy_path ? ". Add its own, with `make ARCH=...` or `make install ARCH=...`"
            : session->deputy.socket < 0 ? ", and " DEPUTY_NAME " for it is not running"
                                         : "");
    }
}

static void note_limits(const struct session *session, const struct member *member) {
    struct recorder *recorder = member->remote->recorder;
    if (session->method == SAMPLING_BY_PTRACE && session->perf_error)
        recorder_add_property(recorder, "perf_refusal", strerror(session->perf_error));
    if (member->remote->space.memory < 0)
        recorder_add_notice(recorder, LOG_NOTICE_OTHER,
                            "the process's memory may not be read, so waits have no stacks, deep "
                            "stacks are cut and a language's frames are missing; allow it with: "
                            "sudo sysctl kernel.yama.ptrace_scope=0");
    if (session->settings.modes & (MODE_HEAP | MODE_LOCKS))
        recorder_add_notice(recorder, LOG_NOTICE_OTHER,
                            "programs that do not load the library, such as static ones, are "
                            "recorded from outside, where their heap and locks cannot be seen");
}

static void allow_stops(struct session *session, struct member *member) {
    struct stops *stops = &session->stops;
    bool is_beside_perf = session->method == SAMPLING_BY_PERF;
    if (is_beside_perf && (session->settings.clock == CLOCK_CHOICE_PERF || try_ptrace(member) != 0))
        return;
    if (!stops->has_thread) {
        uint64_t hz = session->settings.hz;
        stops->reach = !is_beside_perf              ? REACH_NOTHING
                       : session->rings.sees_kernel ? REACH_KERNEL
                                                    : REACH_USER_CODE;
        stops->period_ns = SECOND_NS / (is_beside_perf ? MIN(hz, MOST_STOPS_BESIDE_PERF) : hz);
    }
    stops_add(stops, member->remote);
    int error = is_beside_perf ? 0 : stops_rouse(stops);
    if (error)
        say("process %d cannot be sampled, since the recorder cannot start a thread: %s",
            (int)member->folder.pid, strerror(error));
}

static void begin(struct session *session, struct member *member) {
    struct remote *remote = remote_create(&member->folder, &session->settings, logs_sink(member),
                                          member->handover, session->rings.count);
    if (remote && family_judge(member)) { // it has called exec meanwhile
        remote_destroy(remote);
        return;
    }
    if (!(member->remote = remote))
        return;
    remote->threads.rest_condition = session->method == SAMPLING_BY_PTRACE
                                         ? LOG_CONDITION_NOT_STOPPED
                                     : session->rings.sees_kernel ? LOG_CONDITION_COUNT
                                                                  : LOG_CONDITION_KERNEL_HIDDEN;
    // An older child that is not recorded, or not as this one's, would bring along its earlier time
    // when it is waited for.
    bool has_older_children =
        member->handover.counts_from_now &&
        (member->has_missed_child || session->has_explained || session->is_behind_library);
    if (!logs_open_stream(session, member,
                          has_older_children ? STREAM_FROM_NOW : STREAM_FROM_PROGRAM_START)) {
        attachment_end(session, member, LOG_END_STOPPED);
        return;
    }
    member->was_recorded = true;
    if (session->order->is_beside_preload && !member->is_named)
        session->family.last_catch_ns = monotonic_ns();
    note_limits(session, member);
    allow_stops(session, member);
    modules_scan(recorder_modules(remote->recorder));
    recorder_begin_round(remote->recorder);
    recorder_end_round(remote->recorder, false); // which finds a language's runtime
    session->wants_prompt_rings |= remote->has_runtime;
    struct thread *thread;
    if (session->order->is_beside_preload && !(member->is_named && session->order->awaits_exec))
        LIST_FOREACH(thread, &remote->threads.all, link)
            thread_explain_gap(thread, LOG_CONDITION_NOT_YET_FOUND);
    recorder_flush(remote->recorder);
}

void attachment_begin(struct session *session, struct member *member) {
    if (member->remote || member->is_lent)
        return;
    if (member->kind == PROGRAM_FOREIGN)
        pass_on(session, member);
    if (!is_ours(session, member))
        return;
    uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (attachment_prepare(session, member))
        begin(session, member);
    // Having perf events from an earlier time, or from its parent, it has met no refusal yet.
    if (!member->remote && !member->is_refused && attachment_is_shut_out(member) &&
        is_worth_telling(session, member)) {
        say("process %d cannot be recorded:", (int)member->folder.pid);
        refusals_explain(&member->folder, EACCES, 0);
    }
    session->turnover_ns += read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

// An ending process refuses too, so its state is read afterwards.
bool attachment_is_shut_out(const struct member *member) {
    struct proc_status status;
    return !refusals_allow_looking(&member->folder) &&
           proc_status_in(member->folder.live_path, &status) && !status.is_exiting;
}

void attachment_end(struct session *session, struct member *member, enum log_end reason) {
    uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct remote *remote = member->remote;
    stops_remove(remote);
    if (reason == LOG_END_EXIT)
        remote_cpu_ns(remote); // which can be read until its parent has waited for it
    remote_doubt_first_clock(remote, reason == LOG_END_EXEC);
    remote->is_over = reason == LOG_END_EXIT || reason == LOG_END_EXEC;
    struct thread *thread;
    LIST_FOREACH(thread, &remote->threads.all, link)
        thread_explain_gap(thread, remote->threads.rest_condition);
    logs_close_stream(member, reason);
    member->handover = (struct handover){member->handover.key, remote->cpu_ns + remote->sampled_ns,
                                         remote->children_ns, false};
    remote_destroy(remote);
    member->remote = NULL;
    session->turnover_ns += read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}
