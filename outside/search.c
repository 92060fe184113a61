#include "outside/search.h"

#include <stdio.h>
#include <sys/param.h>

#include "outside/attachment.h"
#include "outside/doubts.h"
#include "outside/intake.h"
#include "outside/process/now.h"
#include "outside/sampling/deferral.h"
#include "outside/sampling/delivery.h"
#include "outside/sampling/hidden_time.h"
#include "tools/base/message.h"

// The search for processes and threads is made less often while nothing changes, and rests this
// many times as long as it took.
#define SHORTEST_SEARCH_GAP_NS (2 * MILLISECOND_NS)
#define LONGEST_SEARCH_GAP_NS (50 * MILLISECOND_NS)
#define LONGEST_REST_NS (96 * MILLISECOND_NS)
enum { CALM_PER_GAP = 8, REST_PER_SEARCH = 100, LAST_SEARCHES = 3 };

// Where one child has needed us, others will, and they may be brief. So for a while each new id in
// the system sets off a search.
#define EAGERNESS_NS SECOND_NS
#define GLANCE_GAP_NS MILLISECOND_NS
#define YOUTH_NS (4 * MILLISECOND_NS)
enum { REST_PER_EAGER_SEARCH = 10 };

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

static void remove_ended_threads(struct remote *remote) {
    struct thread *thread;
    LIST_FOREACH(thread, &remote->threads.all, link)
        if (thread->has_ended)
            delivery_settle(remote, thread);
    threads_remove_ended(&remote->threads);
}

// For a program whose memory is no longer to be seen.
static void end_recording(struct session *session, struct member *member, bool has_program) {
    if (attachment_is_shut_out(member)) {
        recorder_add_notice(member->remote->recorder, LOG_NOTICE_RECORDING_ENDED,
                            "a process gained rights or made itself undumpable, so the rest of it "
                            "is missing; run prof-run as root");
        attachment_end(session, member, LOG_END_STOPPED);
        return;
    }
    attachment_end(session, member, has_program ? LOG_END_EXEC : LOG_END_EXIT);
}

// What a thread or a process has sampled must be in before its end is logged.
void search_follow(struct session *session, struct member *member) {
    struct proc_status status;
    bool is_alive = folder_is_alive(&member->folder, &status);
    struct remote *remote = member->remote;
    if (remote && (!is_alive || !space_is_current(&remote->space))) {
        intake_drain(session);
        // A process gives up its memory some time before it has ended.
        bool has_program =
            folder_is_alive(&member->folder, &status) &&
            folder_read(&member->folder, "auxv", &(uint64_t){0}, sizeof(uint64_t)) > 0;
        if (member->remote && !space_is_current(&member->remote->space))
            end_recording(session, member, has_program);
    } else if (remote) {
        remote_trust_first_clock(remote);
        if (!family_is_calm(&session->family) || status.thread_count != remote->threads.count)
            threads_list(&remote->threads);
        intake_drain(session);
        if (member->remote) {
            remove_ended_threads(member->remote);
            read_clocks(session, member->remote);
        }
    }
    if (is_alive && !member->remote && family_judge(member)) {
        session->family.changed_ns = monotonic_ns();
        member->is_refused = member->was_lent = false;
    }
    if (is_alive && session->is_on)
        attachment_begin(session, member);
    if (!is_alive && member->remote)
        attachment_end(session, member, LOG_END_EXIT);
    bool is_librarys = session->order->is_beside_preload && member->kind == PROGRAM_PRELOADABLE &&
                       member->was_recorded;
    if (!session->rings.reaches_children && member->has_events &&
        (!is_alive || is_librarys || member->is_lent)) {
        rings_remove_process(&session->rings, member->folder.pid);
        member->has_events = false;
    }
    if (is_alive)
        return;
    orphans_note_end(&session->orphans, member);
    family_remove(member);
}

void search_now(struct session *session, bool is_first) {
    struct family *family = &session->family;
    family_search(family);
    orphans_search(&session->orphans, family);
    doubts_review(session);
    if (is_first)
        family_sort(family);
    FOR_EACH_MEMBER(member, session) {
        member->has_events |= !is_first && session->rings.reaches_children && !member->is_refused &&
                              !member->handover.counts_from_now;
        search_follow(session, member);
    }
    // The recording is about to end, and a daemon forks more than once.
    for (int i = 0; i < LAST_SEARCHES && LIST_EMPTY(&family->members); i++) {
        orphans_search(&session->orphans, family);
        doubts_review(session);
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

uint64_t search_if_due(struct session *session) {
    struct family *family = &session->family;
    uint64_t now_ns = monotonic_ns();
    if (is_search_due(family, now_ns)) {
        uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        session->turnover_ns = 0;
        search_now(session, false);
        uint64_t work_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        work_ns -= MIN(work_ns, session->turnover_ns);
        now_ns = monotonic_ns();
        uint64_t gap_ns =
            MIN(MAX((now_ns - family->changed_ns) / CALM_PER_GAP, SHORTEST_SEARCH_GAP_NS),
                LONGEST_SEARCH_GAP_NS);
        family->due_ns = now_ns + MAX(gap_ns, MIN(work_ns * REST_PER_SEARCH, LONGEST_REST_NS));
        family->glance_ns = now_ns + MAX(GLANCE_GAP_NS, work_ns * REST_PER_EAGER_SEARCH);
        if (session->order->is_beside_preload &&
            now_ns - session->order->run.start_monotonic_ns < 10 * SHORTEST_SEARCH_GAP_NS)
            family->due_ns = now_ns + SHORTEST_SEARCH_GAP_NS; // the command is about to appear
    }
    return MIN(family->due_ns, is_eager(family, now_ns) ? family->glance_ns : UINT64_MAX);
}

// NULL when it is a process that can have a program. `member` may be NULL.
static const char *objection_to(struct member *member, pid_t pid) {
    static char text[96];
    struct proc_status status;
    uint64_t process = (uint64_t)pid;
    if (member)
        proc_status_number(member->folder.path, "Tgid", 10, &process);
    if (pid == getppid())
        snprintf(text, sizeof text, "%d is prof-run itself", (int)pid);
    else if (!member || !proc_status_in(member->folder.path, &status))
        snprintf(text, sizeof text, "there is no process %d", (int)pid);
    else if (!folder_is_alive(&member->folder, &status))
        snprintf(text, sizeof text, "process %d has ended; it is a zombie", (int)pid);
    else if (process != (uint64_t)pid)
        snprintf(text, sizeof text, "%d is a thread; its process is %d", (int)pid, (int)process);
    else if (!status.is_zombie && !status.is_exiting &&
             !proc_status_number(member->folder.path, "VmSize", 10, &(uint64_t){0}))
        snprintf(text, sizeof text, "%d is a thread of the kernel, which has no program to record",
                 (int)pid);
    else
        return NULL;
    return text;
}

bool search_add_named(struct session *session, pid_t pid) {
    if (family_find(&session->family, pid))
        return true;
    const struct outside_order *order = session->order;
    orphans_expect(&session->orphans, pid, order->is_beside_preload ? order->run.id : 0);
    struct member *member = family_add(&session->family, pid);
    const char *objection = objection_to(member, pid);
    if (!objection)
        return member->is_named = true;
    if (!order->is_beside_preload)
        say("%s", objection);
    if (member)
        family_remove(member);
    return false;
}
