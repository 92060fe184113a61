// A signal handler on an alternate stack has its callers on the thread's own stack.
#ifndef OUTSIDE_SAMPLING_HANDLERS_H
#define OUTSIDE_SAMPLING_HANDLERS_H

#include "outside/process/remote.h"
#include "outside/sampling/sighting.h"
#include "outside/sampling/signal_frames.h"

// False unless the thread was seen in such a handler.
bool handlers_find(struct remote *remote, const struct thread *thread,
                   const struct sighting_of_thread *seen, struct signal_frame *frame);

// For a thread that has run on, and a capture that holds only the interrupted stack. Returns
// whether that was read while the handler still ran.
bool handlers_confirm(struct remote *remote, const struct thread *thread,
                      const struct signal_frame *frame, const struct capture *capture);

#endif
