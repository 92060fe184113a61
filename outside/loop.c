// The recorder's loop: it looks for processes, takes samples and flushes, each when that is due.
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/settings/reading.h"
#include "outside/attachment.h"
#include "outside/intake.h"
#include "outside/logs.h"
#include "outside/process/now.h"
#include "outside/search.h"
#include "tools/base/message.h"
#include "worker/board.h"

#define FLUSH_INTERVAL_NS (96 * MILLISECOND_NS)

struct schedule {
    uint64_t start_ns, stop_ns, flush_ns; // monotonic; UINT64_MAX for never
    uint64_t seen_count;                  // of the board's postings
    uint64_t obeyed_ns;                   // when one last took effect here, or 0
};

static bool has_library_started(const struct session *session) {
    const struct board *board = session->order->board;
    uint64_t first_ns = board ? atomic_load(&board->logs.first_start_ns) : 0;
    return first_ns && first_ns < session->started_ns;
}

// `start_ns` is now, or the moment just passed at which the whole run has started.
static void switch_on(struct session *session, struct schedule *schedule, uint64_t start_ns) {
    uint64_t now_ns = monotonic_ns(), duration_ns = session->settings.duration_ns;
    bool is_from_start = start_ns == session->order->run.start_monotonic_ns;
    session->is_on = true;
    session->started_ns = start_ns;
    schedule->start_ns = UINT64_MAX;
    logs_choose_window(session, now_ns);
    if (!is_from_start || !session->order->is_beside_preload) {
        session->is_starting = true;
        session->is_behind_library |= !session->has_recorded && has_library_started(session);
        family_search(&session->family);
        FOR_EACH_MEMBER(member, session)
            member->handover.counts_from_now = true;
        // A child's refusal must be known when its parent's stream begins.
        if (!session->order->is_beside_preload)
            FOR_EACH_MEMBER(member, session) {
                family_judge(member);
                attachment_prepare(session, member);
            }
        search_now(session, true);
        search_now(session, true); // for children that came before their parents had events
        session->is_starting = false;
    }
    uint64_t origin_ns = session->order->is_beside_preload ? session->started_ns : monotonic_ns();
    schedule->stop_ns = duration_ns ? origin_ns + duration_ns : UINT64_MAX;
}

static void switch_off(struct session *session, struct schedule *schedule, enum log_end reason) {
    intake_drain(session);
    session->is_on = false;
    FOR_EACH_MEMBER(member, session)
        search_follow(session, member);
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
    intake_drain(session);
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

// As in the library, an order does nothing where the signal has arrived first, and the signal does
// nothing after its order.
static void obey_board(struct session *session, struct schedule *schedule) {
    struct posting posting;
    for (int i = 0;
         i < BOARD_PLACES && board_read(session->order->board, &schedule->seen_count, &posting);
         i++) {
        const struct order *order = &posting.order;
        uint64_t now_ns = monotonic_ns();
        bool is_over = order->stop_ns && now_ns >= order->stop_ns;
        if (!posting.is_for_all || is_over || session->is_on == (order->is_start != 0))
            continue;
        schedule->obeyed_ns = now_ns;
        if (session->is_on)
            switch_off(session, schedule, LOG_END_PAUSED);
        else
            switch_on(session, schedule, MIN(order->start_ns, now_ns));
    }
}

static bool is_new_toggle(struct schedule *schedule) {
    bool is_done = schedule->obeyed_ns && monotonic_ns() - schedule->obeyed_ns < ONE_TOGGLE_NS;
    schedule->obeyed_ns = 0;
    return !is_done;
}

static void run(struct session *session, struct schedule *schedule) {
    while (has_work(session, schedule)) {
        bool has_word = rest(session, make_round(session, schedule));
        uint8_t word = OUTSIDE_READ_BOARD;
        if (has_word && read(session->order->control, &word, 1) != 1)
            return;
        obey_board(session, schedule);
        bool is_toggled = word == OUTSIDE_TOGGLE && is_new_toggle(schedule);
        uint64_t now_ns = monotonic_ns();
        if (session->is_on && (is_toggled || now_ns >= schedule->stop_ns))
            switch_off(session, schedule, is_toggled ? LOG_END_PAUSED : LOG_END_STOPPED);
        else if (!session->is_on && (is_toggled || now_ns >= schedule->start_ns))
            switch_on(session, schedule, MIN(now_ns, schedule->start_ns));
    }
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
    // A list from pgrep may hold a process that has ended since.
    bool has_target = false;
    for (size_t i = 0; is_ready && i < order->pid_count; i++)
        has_target |= search_add_named(session, order->pids[i]);
    is_ready = has_target;
    uint64_t delay_ns = session->settings.start_ns;
    struct schedule schedule = {delay_ns == START_MANUAL ? UINT64_MAX
                                                         : order->run.start_monotonic_ns + delay_ns,
                                .stop_ns = UINT64_MAX};
    if (is_ready && delay_ns == 0)
        switch_on(session, &schedule, order->run.start_monotonic_ns);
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
