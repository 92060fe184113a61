// Keeps up with the family: its new processes and threads, and those that have ended or called
// exec.
#ifndef OUTSIDE_SEARCH_H
#define OUTSIDE_SEARCH_H

#include "outside/state.h"

// For a process that the user has named. False when there is nothing to record, as it then says.
bool search_add_named(struct session *session, pid_t pid);

// Begins and ends the member's recording as its life requires. It may remove the member.
void search_follow(struct session *session, struct member *member);

// Finds new members, and follows all. At the first search of a recording, none has inherited
// events.
void search_now(struct session *session, bool is_first);

// Returns when it should be called again.
uint64_t search_if_due(struct session *session);

#endif
