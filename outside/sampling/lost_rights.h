// An exec by a traced thread grants no setuid, setgid or file capabilities, unless its tracer is
// root. Nothing shows that a running thread is about to make one. So the new program, which has not
// yet run an instruction, is made to start itself again as soon as we let go. If that fails, it
// begins as it is.
#ifndef OUTSIDE_SAMPLING_LOST_RIGHTS_H
#define OUTSIDE_SAMPLING_LOST_RIGHTS_H

#include "outside/sampling/stopped_thread.h"

// For any stopped thread. Returns whether it will call exec again.
bool lost_rights_restore(pid_t tid, const struct stopped_thread *stopped);

#endif
