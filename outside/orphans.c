#include "outside/orphans.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/settings/launch.h"

enum { MOST_IDS_IN_SEARCH = 4096, SEARCHES_AFTER_END = 3 };

static bool is_ancestor(const struct orphan_search *orphans, pid_t pid) {
    for (size_t i = 0; i < orphans->ancestor_count; i++)
        if (orphans->ancestors[i] == pid)
            return true;
    return false;
}

void orphans_expect(struct orphan_search *orphans, pid_t pid, uint64_t run_id) {
    orphans->run_id = run_id;
    orphans->earlier_pid = orphans->later_pid = run_id ? (uint64_t)pid : folder_last_pid();
    struct proc_status status;
    // A command may have ended already, and is our sibling.
    for (pid = run_id ? getpid() : pid;
         orphans->ancestor_count < MOST_ANCESTORS && proc_status_of(pid, &status) &&
         status.parent > 0 && !is_ancestor(orphans, status.parent);
         pid = status.parent)
        orphans->ancestors[orphans->ancestor_count++] = status.parent;
}

static bool has_run_id(const struct orphan_search *orphans, const struct folder *folder) {
    char value[2 * PATH_MAX];
    return orphans->run_id && folder_read_variable(folder, LAUNCH_VARIABLE, value, sizeof value) &&
           strtoull(value, NULL, 16) == orphans->run_id;
}

void orphans_note_end(struct orphan_search *orphans, const struct member *member) {
    orphans->leaders[orphans->leader_count++ % MOST_ENDED] =
        (struct ended_leader){member->folder.pid, SEARCHES_AFTER_END};
    if (member->started_identity)
        orphans->ended_identities[orphans->ended_count++ % MOST_ENDED] = member->started_identity;
}

// A member that is a fork itself shares its program with processes that are not its descendants.
static bool is_fork_of_member(const struct orphan_search *orphans, const struct family *family,
                              const struct folder *folder) {
    uint64_t identity = folder_is_plain_fork(folder) ? family_identity_of(folder) : 0;
    bool is_known = false;
    const struct member *member;
    LIST_FOREACH(member, &family->members, link)
        is_known |= member->started_identity == identity;
    for (size_t i = 0; i < MOST_ENDED; i++)
        is_known |= orphans->ended_identities[i] == identity;
    return identity && is_known;
}

// The kernel gives out ids in a circle.
static bool is_new_id(const struct orphan_search *orphans, pid_t pid) {
    uint64_t id = (uint64_t)pid, first = orphans->earlier_pid, last = folder_last_pid();
    return first <= last ? id > first && id <= last : id > first || id <= last;
}

// A session has the id of the process that began it, and keeps that id from being used again. If
// that process has gone, the id must not have come round since.
static bool is_in_members_session(const struct orphan_search *orphans, const struct family *family,
                                  const struct folder *folder) {
    pid_t session = getsid(folder->pid);
    const struct member *leader = family_find(family, session);
    struct proc_status status;
    if (leader && proc_status_in(leader->folder.path, &status))
        return true;
    bool has_ended = leader != NULL;
    for (size_t i = 0; i < MOST_ENDED; i++)
        has_ended |= orphans->leaders[i].pid == session && orphans->leaders[i].searches_left > 0;
    return has_ended && !is_new_id(orphans, session) && !proc_status_of(session, &status);
}

// 0 for a thread, which has its id from the same series.
static pid_t parent_of(const struct folder *folder) {
    char text[512] = "";
    proc_read(text, sizeof text, "%s/status", folder->path);
    return proc_number_after(text, "\nTgid:", 10) == folder->pid
               ? (pid_t)proc_number_after(text, "\nPPid:", 10)
               : 0;
}

// The parent may be an orphan that is just ending.
static bool may_have_orphans(const struct orphan_search *orphans, pid_t parent) {
    struct proc_status status;
    return parent > 0 && (is_ancestor(orphans, parent) ||
                          (proc_status_of(parent, &status) && is_ancestor(orphans, status.parent)));
}

static void try_id(struct orphan_search *orphans, struct family *family, pid_t pid) {
    struct folder folder;
    if (!folder_open(&folder, pid))
        return;
    pid_t parent = family_find(family, pid) ? 0 : parent_of(&folder);
    bool is_ours = may_have_orphans(orphans, parent) &&
                   (has_run_id(orphans, &folder) || is_fork_of_member(orphans, family, &folder) ||
                    is_in_members_session(orphans, family, &folder));
    if (!is_ours && is_ancestor(orphans, parent) && orphans->unproven_count < MOST_UNPROVEN)
        orphans->unproven[orphans->unproven_count++] = pid;
    struct member *member = is_ours ? family_add(family, pid) : NULL;
    struct proc_status status;
    if (member && !folder_is_alive(&folder, &status)) // so its id may have gone to a stranger
        family_remove(member);
    folder_close(&folder);
}

void orphans_search(struct orphan_search *orphans, struct family *family) {
    if (family->is_closed)
        return;
    orphans->unproven_count = 0;
    uint64_t last = folder_last_pid();
    uint64_t first = last < orphans->earlier_pid ? 0 : orphans->earlier_pid; // they wrap around
    for (first = MAX(first, last - MIN(last, MOST_IDS_IN_SEARCH)); first < last; first++)
        try_id(orphans, family, (pid_t)first + 1);
    for (struct ended_leader *leader = orphans->leaders; leader < orphans->leaders + MOST_ENDED;
         leader++)
        if (leader->searches_left > 0)
            leader->searches_left = is_new_id(orphans, leader->pid) ? 0 : leader->searches_left - 1;
    orphans->earlier_pid = orphans->later_pid;
    orphans->later_pid = last;
}
