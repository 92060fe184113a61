// This process, as the recorder's target.
#ifndef WORKER_OWN_TARGET_H
#define WORKER_OWN_TARGET_H

#include "channel/channel.h"
#include "recorder/interfaces/target.h"
#include "worker/own_reader.h"

struct own_target {
    struct target target;
    const struct channel *channel;
    uint64_t earlier_workers_cpu_ns; // in this process
    struct own_reader reader;
};

// For each process.
void own_target_init(struct own_target *own, const struct channel *channel);

// For each worker thread: as it starts, with a new table of descriptors, and as it ends.
void own_target_adopt_thread(struct own_target *own);
void own_target_release_thread(struct own_target *own);

// Whether this thread is waiting for the worker's answer.
bool own_target_is_asking(const struct line *line, const struct thread_facts *thread);

#endif
