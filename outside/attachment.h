// Begins and ends the recording of one program, by the best means that the system allows.
#ifndef OUTSIDE_ATTACHMENT_H
#define OUTSIDE_ATTACHMENT_H

#include "outside/state.h"

// Sees to it that the process is sampled from now on, even before its next exec. False when that is
// refused, which the user has then been told.
bool attachment_prepare(struct session *session, struct member *member);

// Does nothing if the program is not ours to record, or not yet ready.
void attachment_begin(struct session *session, struct member *member);
void attachment_end(struct session *session, struct member *member, enum log_end reason);

// Whether the process lives, but we may not look into it.
bool attachment_is_shut_out(const struct member *member);

#endif
