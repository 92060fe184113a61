#include "outside/orphans.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/settings/launch.h"

enum { MOST_IDS_IN_SEARCH = 4096 };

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

// Its parent may be an orphan that is just ending. Threads have their ids from the same series.
static bool may_be_orphan(const struct orphan_search *orphans, const struct folder *folder) {
    char text[512] = "";
    proc_read(text, sizeof text, "%s/status", folder->path);
    pid_t parent = (pid_t)proc_number_after(text, "\nPPid:", 10);
    struct proc_status status;
    return proc_number_after(text, "\nTgid:", 10) == folder->pid &&
           (is_ancestor(orphans, parent) ||
            (proc_status_of(parent, &status) && is_ancestor(orphans, status.parent)));
}

static void try_id(const struct orphan_search *orphans, struct family *family, pid_t pid) {
    struct folder folder;
    if (!folder_open(&folder, pid))
        return;
    bool is_ours = !family_find(family, pid) && may_be_orphan(orphans, &folder) &&
                   (has_run_id(orphans, &folder) || is_fork_of_member(orphans, family, &folder));
    struct member *member = is_ours ? family_add(family, pid) : NULL;
    struct proc_status status;
    if (member && !folder_is_alive(&folder, &status)) // so its id may have gone to a stranger
        family_remove(member);
    folder_close(&folder);
}

void orphans_search(struct orphan_search *orphans, struct family *family) {
    uint64_t last = folder_last_pid();
    uint64_t first = last < orphans->earlier_pid ? 0 : orphans->earlier_pid; // they wrap around
    for (first = MAX(first, last - MIN(last, MOST_IDS_IN_SEARCH)); first < last; first++)
        try_id(orphans, family, (pid_t)first + 1);
    orphans->earlier_pid = orphans->later_pid;
    orphans->later_pid = last;
}
