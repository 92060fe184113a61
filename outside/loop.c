// The recorder's loop, which switches recording on and off as it is told.
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/settings/reading.h"
#include "outside/attachment.h"
#include "outside/borrowing.h"
#include "outside/intake.h"
#include "outside/loans.h"
#include "outside/logs.h"
#include "outside/process/now.h"
#include "outside/rounds.h"
#include "outside/search.h"
#include "tools/base/message.h"
#include "worker/board.h"

struct schedule {
    uint64_t start_ns, stop_ns; // monotonic; UINT64_MAX for never
    uint64_t seen_count;        // of the board's postings
    uint64_t obeyed_ns;         // when one last took effect here, or 0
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
    loans_recall(session, reason);
    schedule->stop_ns = session->window_end_ns = UINT64_MAX;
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
        uint64_t due_ns = rounds_make(session);
        bool has_word =
            rounds_rest(session, MIN(due_ns, MIN(schedule->start_ns, schedule->stop_ns)));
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

// A deputy has no schedule of its own, but for the rotation of logs.
static void serve(struct session *session, struct schedule *schedule) {
    while (!session->has_failed) {
        uint64_t due_ns = rounds_make(session);
        borrowing_give_back(session);
        struct deputy_word word;
        if (!rounds_rest(session, due_ns))
            continue;
        if (read(session->order->control, &word, sizeof word) != sizeof word)
            return;
        if (word.kind == WORD_LEND) {
            borrowing_begin(session, &word);
            borrowing_give_back(session);
        } else {
            switch_off(session, schedule, (enum log_end)word.reason);
            FOR_EACH_MEMBER(member, session)
                family_remove(member);
        }
        word_send(session->order->control, &(struct deputy_word){.kind = WORD_DONE});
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

// False when there is nothing to record.
static bool lead(struct session *session, struct schedule *schedule) {
    const struct outside_order *order = session->order;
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
    if (delay_ns != START_MANUAL)
        schedule->start_ns = order->run.start_monotonic_ns + delay_ns;
    if (is_ready && delay_ns == 0)
        switch_on(session, schedule, order->run.start_monotonic_ns);
    if (session->is_on && order->awaits_exec)
        attachment_prepare(session, LIST_FIRST(&session->family.members));
    if (order->awaits_exec)
        send(order->control, "", 1, MSG_NOSIGNAL);
    if (is_ready)
        run(session, schedule);
    return is_ready;
}

bool outside_record(const struct outside_order *order) {
    static struct session the_session;
    struct session *session = &the_session;
    session->order = order;
    session->family.is_closed = order->is_deputy;
    session->first_log = session->deputy.socket = -1;
    session->window_end_ns = UINT64_MAX;
    settings_read(&session->settings, order->environment,
                  order->is_beside_preload || order->is_deputy ? NULL : say);
    allow_descriptors();
    stops_init(&session->stops);
    struct schedule schedule = {.start_ns = UINT64_MAX, .stop_ns = UINT64_MAX};
    if (order->is_deputy)
        serve(session, &schedule);
    bool is_ready = order->is_deputy || lead(session, &schedule);
    if (session->is_on)
        switch_off(session, &schedule, LOG_END_STOPPED);
    stops_deinit(&session->stops);
    loans_end(session);
    progress_clear();
    return is_ready && !session->has_failed && (session->has_recorded || !session->has_explained);
}
