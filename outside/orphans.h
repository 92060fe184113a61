// Finds descendants whose parents have ended before a search could see them, as a daemon's do.
//
// Such a process has a new id, and the kernel has given it to one of the family's ancestors. It
// shows that it is ours by the run's id in its environment, by being a fork of a member's
// program, or by being in a session that a member has begun, which nobody can join. For the rest,
// see doubts.h.
#ifndef OUTSIDE_ORPHANS_H
#define OUTSIDE_ORPHANS_H

#include "outside/family.h"

enum { MOST_ANCESTORS = 64, MOST_ENDED = 64, MOST_UNPROVEN = 64 };

struct orphan_search {
    uint64_t run_id; // 0 unless descendants have it
    pid_t ancestors[MOST_ANCESTORS];
    size_t ancestor_count;
    uint64_t ended_identities[MOST_ENDED]; // of the members that have ended last
    size_t ended_count;
    // Members that have just ended. Their sessions count until their ids may have been used again.
    struct ended_leader {
        pid_t pid;
        unsigned searches_left;
    } leaders[MOST_ENDED];
    size_t leader_count;
    pid_t unproven[MOST_UNPROVEN]; // the ancestors' other new children, in the last search
    size_t unproven_count;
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
