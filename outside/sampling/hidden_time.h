// An ordinary user's perf events take no samples in the kernel. That time is what a thread's clock
// leaves after its samples. A thread that has much of it is stopped now and then, to see in which
// calls. What no stop explains is logged as time in the kernel that has no stack.
#ifndef OUTSIDE_SAMPLING_HIDDEN_TIME_H
#define OUTSIDE_SAMPLING_HIDDEN_TIME_H

#include "outside/process/remote.h"

// All samples so far must have been delivered. Returns whether a thread is worth stopping.
bool hidden_time_weigh(struct remote *remote, uint64_t period_ns);

// The weight of a stop that met the thread in the kernel when its clock stood at `cpu_ns`.
uint64_t hidden_time_place(struct thread *thread, uint64_t cpu_ns);

#endif
