// The recorder's loop: it looks for processes, takes samples and flushes, each when that is due.
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/settings/reading.h"
#include "outside/attachment.h"
#include "outside/logs.h"
#include "outside/perf_intake.h"
#include "outside/process/now.h"
#include "outside/sampling/deferral.h"
#include "outside/sampling/delivery.h"
#include "outside/sampling/hidden_time.h"
#include "tools/base/message.h"

#define FLUSH_INTERVAL_NS (96 * MILLISECOND_NS)

// The search for processes and threads is made less often while nothing changes, and rests this
// many times as long as it took.
#define SHORTEST_SEARCH_GAP_NS (2 * MILLISECOND_NS)
#define LONGEST_SEARCH_GAP_NS (50 * MILLISECOND_NS)
enum { CALM_PER_GAP = 8, REST_PER_SEARCH = 100 };

// Where one child has needed us, others will, and they may be brief. So for a while each new id in
// the system sets off a search.
#define EAGERNESS_NS SECOND_NS
#define GLANCE_GAP_NS MILLISECOND_NS
#define YOUTH_NS (4 * MILLISECOND_NS)
enum { REST_PER_EAGER_SEARCH = 10 };

#define FOR_EACH_MEMBER(member, session)                                                \
    for (struct member * (member) = LIST_FIRST(&(session)->family.members), *following; \
         (member) && (following = LIST_NEXT(member, link), true); (member) = following)

#define FOR_EACH_RECORDED(member, session) \
    FOR_EACH_MEMBER(member, session)       \
        if ((member)->remote)

struct schedule {
    uint64_t start_ns, stop_ns, flush_ns; // monotonic; UINT64_MAX for never
};

static void drain(struct session *session) {
    if (session->method == SAMPLING_BY_PERF)
        perf_intake_drain(session);
    FOR_EACH_RECORDED(member, session)
        delivery_catch_up(member->remote, UINT64_MAX);
}

// Without samples in the kernel, only the clocks tell a process's last time.
static void read_clocks(struct session *session, struct remote *remote) {
    if (session->method == SAMPLING_BY_PTRACE) {
        remote_cpu_ns(remote);
        return;
    }
    bool is_heavy =
        !session->rings.sees_kernel && hidden_time_weigh(remote, session->rings.period_ns);
    if ((is_heavy && remote->may_be_stopped) || deferral_applies(remote))
        stops_rouse(&session->stops);
}

// What a thread or a process has sampled must be in before its end is logged.
static void follow(struct session *session, struct member *member) {
    struct proc_status status;
    bool is_alive = folder_is_alive(&member->folder, &status);
    struct remote *remote = member->remote;
    if (remote && (!is_alive || !space_is_current(&remote->space))) {
        drain(session);
        // A process gives up its memory some time before it has ended.
        bool has_program =
            folder_is_alive(&member->folder, &status) &&
            folder_read(&member->folder, "auxv", &(uint64_t){0}, sizeof(uint64_t)) > 0;
        if (member->remote && !space_is_current(&member->remote->space))
            attachment_end(session, member, has_program ? LOG_END_EXEC : LOG_END_EXIT);
    } else if (remote) {
        threads_list(&remote->threads);
        drain(session);
        if (member->remote) {
            threads_remove_ended(&member->remote->threads);
            read_clocks(session, member->remote);
        }
    }
    if (is_alive && !member->remote && family_judge(member)) {
        session->family.changed_ns = monotonic_ns();
        member->is_refused = false;
    }
    if (is_alive && session->is_on)
        attachment_begin(session, member);
    if (!is_alive && member->remote)
        attachment_end(session, member, LOG_END_EXIT);
    bool is_librarys = member->kind == PROGRAM_PRELOADABLE && member->was_recorded;
    if (session->order->is_beside_preload && member->has_events && (!is_alive || is_librarys)) {
        rings_remove_process(&session->rings, member->folder.pid);
        member->has_events = false;
    }
    if (!is_alive)
        family_remove(member);
}

static void search(struct session *session, bool is_first) {
    struct family *family = &session->family;
    family_search(family);
    if (is_first)
        family_sort(family);
    FOR_EACH_MEMBER(member, session) {
        member->has_events |= !is_first && session->rings.reaches_children && !member->is_refused &&
                              !member->handover.counts_from_now;
        follow(session, member);
    }
}

static bool is_eager(const struct family *family, uint64_t now_ns) {
    return family->last_catch_ns && now_ns - family->last_catch_ns < EAGERNESS_NS;
}

// A new child is about to call exec, so it is worth a few more searches.
static bool is_search_due(struct family *family, uint64_t now_ns) {
    if (now_ns >= family->due_ns)
        return true;
    if (!is_eager(family, now_ns) || now_ns < family->glance_ns)
        return false;
    family->glance_ns = now_ns + GLANCE_GAP_NS;
    return now_ns - family->changed_ns < YOUTH_NS || family_may_have_grown(family);
}

// Returns when it should be called again.
static uint64_t search_if_due(struct session *session) {
    struct family *family = &session->family;
    uint64_t now_ns = monotonic_ns();
    if (is_search_due(family, now_ns)) {
        uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        session->turnover_ns = 0;
        search(session, false);
        uint64_t work_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        work_ns -= MIN(work_ns, session->turnover_ns);
        now_ns = monotonic_ns();
        uint64_t gap_ns =
            MIN(MAX((now_ns - family->changed_ns) / CALM_PER_GAP, SHORTEST_SEARCH_GAP_NS),
                LONGEST_SEARCH_GAP_NS);
        family->due_ns = now_ns + MAX(gap_ns, MIN(work_ns * REST_PER_SEARCH, FLUSH_INTERVAL_NS));
        family->glance_ns = now_ns + MAX(GLANCE_GAP_NS, work_ns * REST_PER_EAGER_SEARCH);
        if (session->order->is_beside_preload &&
            now_ns - session->order->run.start_monotonic_ns < 10 * SHORTEST_SEARCH_GAP_NS)
            family->due_ns = now_ns + SHORTEST_SEARCH_GAP_NS; // the command is about to appear
    }
    return MIN(family->due_ns, is_eager(family, now_ns) ? family->glance_ns : UINT64_MAX);
}

static void switch_on(struct session *session, struct schedule *schedule, bool is_from_start) {
    uint64_t now_ns = monotonic_ns(), duration_ns = session->settings.duration_ns;
    session->is_on = true;
    session->started_ns = is_from_start ? session->order->run.start_monotonic_ns : now_ns;
    schedule->start_ns = UINT64_MAX;
    logs_choose_window(session, now_ns);
    if (!is_from_start || !session->order->is_beside_preload) {
        family_search(&session->family);
        FOR_EACH_MEMBER(member, session)
            member->handover.counts_from_now = true;
        // A child's refusal must be known when its parent's stream begins.
        if (!session->order->is_beside_preload)
            FOR_EACH_MEMBER(member, session) {
                family_judge(member);
                attachment_prepare(session, member);
            }
        search(session, true);
        search(session, true); // for children that came before their parents had events
    }
    uint64_t origin_ns = session->order->is_beside_preload ? session->started_ns : monotonic_ns();
    schedule->stop_ns = duration_ns ? origin_ns + duration_ns : UINT64_MAX;
}

static void switch_off(struct session *session, struct schedule *schedule, enum log_end reason) {
    drain(session);
    session->is_on = false;
    FOR_EACH_MEMBER(member, session)
        follow(session, member);
    FOR_EACH_MEMBER(member, session) {
        if (member->remote)
            attachment_end(session, member, reason);
        member->has_events = false;
    }
    rings_deinit(&session->rings);
    schedule->stop_ns = session->window_end_ns = UINT64_MAX;
}

static void rotate(struct session *session) {
    logs_choose_window(session, monotonic_ns());
    FOR_EACH_RECORDED(member, session) {
        logs_close_stream(member, LOG_END_ROTATED);
        logs_open_stream(session, member, STREAM_FROM_LAST_STREAM);
    }
}

static void show_progress(const struct session *session) {
    unsigned count = 0;
    FOR_EACH_RECORDED(member, session)
        count++;
    char text[128];
    snprintf(text, sizeof text, "recording %u process%s: %.0f s, %.1f s of CPU time;", count,
             count == 1 ? "" : "es", (double)(monotonic_ns() - session->started_ns) / 1e9,
             (double)session->sampled_ns / 1e9);
    progress_show(text, "Ctrl-C ends it", 0, 0);
}

// The clocks are read here so that they are known when a thread or a process has gone.
static void flush(struct session *session) {
    FOR_EACH_RECORDED(member, session) {
        struct remote *remote = member->remote;
        uint64_t cpu_ns = remote_cpu_ns(remote),
                 last_ns = MAX(remote->flushed_cpu_ns, remote->process.cpu_base_ns);
        struct thread *thread;
        if (cpu_ns > last_ns)
            LIST_FOREACH(thread, &remote->threads.all, link)
        thread_read_clock(&remote->threads, thread);
        session->sampled_ns += cpu_ns - MIN(cpu_ns, last_ns);
        remote->flushed_cpu_ns = cpu_ns;
        recorder_flush(remote->recorder);
        session->has_failed |= member->has_log_failed;
    }
    if (!session->order->is_beside_preload && !session->order->is_quiet)
        show_progress(session);
}

// Returns when the next one is due.
static uint64_t make_round(struct session *session, struct schedule *schedule) {
    FOR_EACH_RECORDED(member, session)
        recorder_begin_round(member->remote->recorder);
    drain(session);
    uint64_t due_ns = search_if_due(session);
    bool has_recordings = false;
    FOR_EACH_RECORDED(member, session) {
        recorder_end_round(member->remote->recorder, true);
        due_ns = MIN(due_ns, recorder_round_due_ns(member->remote->recorder));
        has_recordings = true;
    }
    uint64_t now_ns = monotonic_ns();
    if (now_ns >= schedule->flush_ns) {
        schedule->flush_ns = now_ns + FLUSH_INTERVAL_NS;
        flush(session);
    }
    if (now_ns >= session->window_end_ns)
        rotate(session);
    due_ns = MIN(due_ns, has_recordings ? schedule->flush_ns : UINT64_MAX);
    return MIN(MIN(due_ns, session->window_end_ns), MIN(schedule->start_ns, schedule->stop_ns));
}

// Returns whether prof-run has something to say.
static bool rest(struct session *session, uint64_t due_ns) {
    enum { CONTROL, DOORBELL, FIRST_RING };
    struct pollfd places[FIRST_RING + session->rings.count];
    places[CONTROL] = (struct pollfd){session->order->control, POLLIN, 0};
    places[DOORBELL] = (struct pollfd){session->stops.doorbell, POLLIN, 0};
    rings_list_descriptors(&session->rings, places + FIRST_RING);
    uint64_t now_ns = monotonic_ns();
    struct timespec timeout = timespec_of(due_ns - MIN(due_ns, now_ns));
    pthread_mutex_unlock(&session->stops.lock);
    ppoll(places, FIRST_RING + session->rings.count, &timeout, NULL);
    pthread_mutex_lock(&session->stops.lock);
    if (places[DOORBELL].revents)
        eventfd_read(session->stops.doorbell, &(eventfd_t){0});
    return places[CONTROL].revents;
}

static bool has_work(const struct session *session, const struct schedule *schedule) {
    bool has_target = session->order->is_beside_preload;
    FOR_EACH_MEMBER(member, session)
        has_target |= !member->is_refused;
    return has_target && !session->has_failed &&
           (session->is_on || session->settings.toggle || schedule->start_ns != UINT64_MAX);
}

static void run(struct session *session, struct schedule *schedule) {
    while (has_work(session, schedule)) {
        bool has_word = rest(session, make_round(session, schedule));
        if (has_word && read(session->order->control, &(char){0}, 1) != 1)
            return;
        uint64_t now_ns = monotonic_ns();
        if (session->is_on && (has_word || now_ns >= schedule->stop_ns))
            switch_off(session, schedule, has_word ? LOG_END_PAUSED : LOG_END_STOPPED);
        else if (!session->is_on && (has_word || now_ns >= schedule->start_ns))
            switch_on(session, schedule, false);
    }
}

static bool add_named(struct session *session, pid_t pid) {
    struct member *member = family_find(&session->family, pid);
    struct proc_status status = {.is_zombie = true}; // unread for a pid that is named twice
    uint64_t process = 0;
    if (!member && (!(member = family_add(&session->family, pid)) ||
                    !folder_is_alive(&member->folder, &status))) {
        if (!session->order->is_beside_preload)
            say("there is no process %d", (int)pid);
        return false;
    }
    if (proc_status_number(member->folder.path, "Tgid", 10, &process) && process != (uint64_t)pid) {
        say("%d is a thread; its process is %d", (int)pid, (int)process);
        return false;
    }
    if (!session->order->is_beside_preload && !status.is_zombie &&
        !proc_status_number(member->folder.path, "VmSize", 10, &(uint64_t){0})) {
        say("%d is a thread of the kernel, which has no program to record", (int)pid);
        return false;
    }
    return member->is_named = true;
}

// One that was mounted for another pid namespace shows strangers under the ids that we know.
static bool is_proc_ours(void) {
    uint64_t pid;
    return proc_status_number(PROC_SELF.process, "Pid", 10, &pid) && pid == (uint64_t)getpid();
}

// Each thread takes a descriptor, and one more for each CPU.
static void allow_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool outside_record(const struct outside_order *order) {
    static struct session the_session;
    struct session *session = &the_session;
    session->order = order;
    session->first_log = -1;
    session->window_end_ns = UINT64_MAX;
    settings_read(&session->settings, order->environment, order->is_beside_preload ? NULL : say);
    allow_descriptors();
    stops_init(&session->stops);
    bool is_ready = settings_time(&session->settings) != LOG_MODE_NO_TIME;
    if (!is_ready && order->awaits_exec)
        say("a static or musl program is recorded from outside, where only the modes cpu and wall "
            "work");
    if (is_ready && !is_proc_ours()) {
        is_ready = false;
        if (order->awaits_exec || !order->is_beside_preload)
            say("recording from outside needs a /proc that shows this pid namespace; mount one, "
                "as unshare --mount-proc does");
    }
    for (size_t i = 0; is_ready && i < order->pid_count; i++)
        is_ready = add_named(session, order->pids[i]);
    uint64_t delay_ns = session->settings.start_ns;
    struct schedule schedule = {delay_ns == START_MANUAL ? UINT64_MAX
                                                         : order->run.start_monotonic_ns + delay_ns,
                                UINT64_MAX, 0};
    if (is_ready && delay_ns == 0)
        switch_on(session, &schedule, true);
    if (session->is_on && order->awaits_exec)
        attachment_prepare(session, LIST_FIRST(&session->family.members));
    if (order->awaits_exec)
        send(order->control, "", 1, MSG_NOSIGNAL);
    if (is_ready)
        run(session, &schedule);
    if (session->is_on)
        switch_off(session, &schedule, LOG_END_STOPPED);
    stops_deinit(&session->stops);
    progress_clear();
    return is_ready && !session->has_failed && (session->has_recorded || !session->has_explained);
}
