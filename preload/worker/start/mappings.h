// The memory that the worker maps, as its malloc does once its array is full. A host that calls
// mlockall must be able to tell it from its own, and none of it may count against the host's limit
// on locking.
//
// The linker sends the calls of mmap, mremap and munmap here, libc's own too.
#ifndef WORKER_START_MAPPINGS_H
#define WORKER_START_MAPPINGS_H

#include "channel/channel.h"

// Before the array can be full.
void mappings_publish(const struct channel *channel);

#endif
