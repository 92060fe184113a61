// The streams of the processes that are recorded, and the files that they go to.
#ifndef OUTSIDE_LOGS_H
#define OUTSIDE_LOGS_H

#include "outside/state.h"

struct sink logs_sink(struct member *member);

// Sets the session's window for this moment, in the way that the library does.
void logs_choose_window(struct session *session, uint64_t now_ns);

// False, with the session failed, when there is no log to be had.
bool logs_open_stream(struct session *session, struct member *member, enum stream_origin origin);

// After a rotation the log stays open, and serves the next stream too if that gets no other.
void logs_close_stream(struct member *member, enum log_end reason);

#endif
