// Makes the recorder's events from a thread's registers, by adding its stack and a runtime's
// frames.
#ifndef OUTSIDE_SAMPLING_SAMPLES_H
#define OUTSIDE_SAMPLING_SAMPLES_H

#include "common/cursor.h"
#include "outside/process/remote.h"
#include "outside/sampling/sighting.h"

// Counts the weight as explained. Returns an event to free, or NULL when this one is left out.
// Sets `*is_urgent` if it had to read from a thread that has run on, or libraries come and go.
struct sample_event *samples_make(struct remote *remote, struct thread *thread,
                                  const struct sighting_of_thread *seen, bool *is_urgent);

#endif
