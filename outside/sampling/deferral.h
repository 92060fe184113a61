// Python's frames are not on the stack that a perf event copies. By the time that they are read,
// the thread has gone on, often as far as its next wait. So where a thread can be stopped, perf
// events only measure its time, and its next stop says where that went. Its last stop
// also stands for what follows it.
#ifndef OUTSIDE_SAMPLING_DEFERRAL_H
#define OUTSIDE_SAMPLING_DEFERRAL_H

#include "outside/process/remote.h"
#include "outside/sampling/ring_records.h"
#include "outside/sampling/sighting.h"

// The kernel's functions that a perf event last met below one way into the kernel.
struct kernel_path {
    uintptr_t entrance;
    size_t count;
    uint64_t frames[MOST_KERNEL_FRAMES];
};

bool deferral_applies(const struct remote *remote);

// Returns true if a stop is to carry the sample's weight. Otherwise the sample will also carry what
// has been waiting for a stop in vain.
bool deferral_keep(struct remote *remote, struct thread *thread,
                   const struct sighting_of_thread *seen, const struct ring_record *record);

// The weight of a stop.
uint64_t deferral_take(struct thread *thread, bool is_in_kernel);

// For a stop in the kernel. NULL when none is known.
const struct kernel_path *deferral_kernel_path(const struct remote *remote,
                                               const struct sample_event *sample);

#endif
