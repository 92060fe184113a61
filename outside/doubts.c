#include "outside/doubts.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "tools/base/message.h"

// An orphan is tried in two searches, and its parent may have ended before the first.
enum { DOUBTFUL_SEARCHES = 3 };

// A child that nobody has seen still adds its page faults to those of the parent that waits for it.
static uint64_t hash_member(uint64_t hash, const struct member *member) {
    struct proc_status status;
    bool is_alive = proc_status_in(member->folder.path, &status) && !status.is_zombie;
    return hash_number(hash, is_alive ? status.children_minor_faults : UINT64_MAX);
}

static void note_changes(struct session *session) {
    struct doubts *doubts = &session->doubts;
    uint64_t fingerprint = session->family.changed_ns;
    FOR_EACH_MEMBER(member, session)
        fingerprint = hash_member(fingerprint, member);
    if (doubts->fingerprint && fingerprint != doubts->fingerprint)
        doubts->searches_left = DOUBTFUL_SEARCHES;
    else if (doubts->searches_left > 0)
        doubts->searches_left--;
    doubts->fingerprint = fingerprint;
}

// The children of one that ignores SIGCHLD end without a trace.
static bool may_have_left_orphan(const struct session *session) {
    bool is_possible = session->doubts.searches_left > 0;
    FOR_EACH_MEMBER(member, session)
        is_possible =
            is_possible || proc_status_has_signal(member->folder.path, "SigIgn", SIGCHLD, false);
    return is_possible;
}

// True also where a member's can no longer be told.
static bool shares_cgroup(const struct session *session, pid_t pid) {
    char own[2048] = "", members[sizeof own];
    proc_read(own, sizeof own, "/proc/%d/cgroup", (int)pid);
    struct proc_status status;
    FOR_EACH_MEMBER(member, session)
        if (!proc_read(members, sizeof members, "%s/cgroup", member->folder.path) ||
            strcmp(own, members) == 0 || !proc_status_in(member->folder.path, &status) ||
            status.is_exiting)
            return true;
    return LIST_EMPTY(&session->family.members);
}

// As a shell starts one: in its own session, but in a group that another of its children leads.
static bool is_job_of(const struct session *session, pid_t pid, pid_t parent) {
    pid_t group = getpgid(pid);
    struct proc_status leader;
    return parent != 1 && getsid(pid) == getsid(parent) && !family_find(&session->family, group) &&
           proc_status_of(group, &leader) && leader.parent == parent;
}

static bool is_news(struct session *session, pid_t pid) {
    struct doubts *doubts = &session->doubts;
    if (doubts->window_unix_ns != session->window_unix_ns)
        doubts->named_count = 0;
    doubts->window_unix_ns = session->window_unix_ns;
    for (unsigned i = 0; i < doubts->named_count; i++)
        if (doubts->named[i] == pid)
            return false;
    return doubts->named_count < MOST_DOUBTS_IN_LOG;
}

static void tell(struct session *session, pid_t pid) {
    char name[32] = "", text[320];
    proc_read(name, sizeof name, "/proc/%d/comm", (int)pid);
    name[strcspn(name, "\n")] = '\0';
    for (char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            *at = '?';
    struct doubts *doubts = &session->doubts;
    doubts->named[doubts->named_count++] = pid;
    snprintf(text, sizeof text,
             "process %d (%s) is not recorded, but may be a descendant whose parent has ended; "
             "only perf events could tell. If it is, add it to --pid%s",
             (int)pid, name,
             doubts->named_count == MOST_DOUBTS_IN_LOG ? ". Any more of these are not named" : "");
    FOR_EACH_RECORDED(member, session) {
        recorder_add_notice(member->remote->recorder, LOG_NOTICE_OTHER, text);
        return;
    }
    say("%s", text);
}

void doubts_review(struct session *session) {
    if (!session->is_on || session->method != SAMPLING_BY_PTRACE ||
        session->order->is_beside_preload)
        return;
    note_changes(session);
    const struct orphan_search *orphans = &session->orphans;
    if (orphans->unproven_count == 0 || !may_have_left_orphan(session))
        return;
    for (size_t i = 0; i < orphans->unproven_count; i++) {
        pid_t pid = orphans->unproven[i];
        struct proc_status status;
        if (is_news(session, pid) && proc_status_of(pid, &status) &&
            !is_job_of(session, pid, status.parent) && shares_cgroup(session, pid))
            tell(session, pid);
    }
}
