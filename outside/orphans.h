// Finds descendants whose parents have ended before a search could see them, as a daemon's do.
//
// Such a process has a new id, and the kernel has given it to one of the family's ancestors. It
// shows that it is ours by the run's id in its environment, or by being a fork of a member's
// program.
#ifndef OUTSIDE_ORPHANS_H
#define OUTSIDE_ORPHANS_H

#include "outside/family.h"

enum { MOST_ANCESTORS = 64, MOST_ENDED = 64 };

struct orphan_search {
    uint64_t run_id; // 0 unless descendants have it
    pid_t ancestors[MOST_ANCESTORS];
    size_t ancestor_count;
    uint64_t ended_identities[MOST_ENDED]; // of the members that have ended last
    size_t ended_count;
    // The last ids that the kernel had given out at the two latest searches. Each id is tried
    // twice, since a process is listed only some time after it has one.
    uint64_t earlier_pid, later_pid;
};

// For a process that the user has named. With a `run_id`, it is a command that has just begun.
void orphans_expect(struct orphan_search *orphans, pid_t pid, uint64_t run_id);

void orphans_note_end(struct orphan_search *orphans, const struct member *member);

// Adds them to the family.
void orphans_search(struct orphan_search *orphans, struct family *family);

#endif
