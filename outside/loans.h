// The recorder's side of deputy_words.h: it starts the deputy, and lends it processes.
#ifndef OUTSIDE_LOANS_H
#define OUTSIDE_LOANS_H

#include "outside/state.h"

// False when there is no deputy, or it has given this program back. Otherwise the process's stream
// has begun, so that it comes before those of its children.
bool loans_make(struct session *session, struct member *member);

// For when the deputy's socket can be read.
void loans_take_word(struct session *session);

// Returns once the deputy has ended all its recordings.
void loans_recall(struct session *session, enum log_end reason);

void loans_end(struct session *session);

#endif
