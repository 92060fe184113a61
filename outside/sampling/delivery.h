// Hands samples to the recorder, those of perf events and of stops in one order.
#ifndef OUTSIDE_SAMPLING_DELIVERY_H
#define OUTSIDE_SAMPLING_DELIVERY_H

#include "outside/process/remote.h"

// Beside perf events, a stop's weight is known only when all their earlier samples are in.
enum stop_weight { WEIGHT_IS_SET, WEIGHT_IS_HIDDEN_TIME, WEIGHT_IS_DEFERRED };

// The kernel's frames come leaf first.
void delivery_add(struct remote *remote, struct thread *thread, struct sample_event *sample,
                  const uint64_t *kernel_frames, size_t kernel_count);

// Takes over the sample of a thread that is stopped, and whose clock has been read.
void delivery_queue(struct remote *remote, struct thread *thread, struct sample_event *sample,
                    enum stop_weight weight);

// Keeps those if they are still of the same program. No stopped thread should wait for this.
void delivery_confirm(struct remote *remote);

// Adds the stops' samples up to that time. That must be done before a thread is removed.
void delivery_catch_up(struct remote *remote, uint64_t until_ns);

// For a thread whose stream ends: logs the weight that is still waiting for a stop.
void delivery_settle(struct remote *remote, struct thread *thread);

#endif
