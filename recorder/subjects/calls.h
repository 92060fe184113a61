// Reads from the arguments of a system call what it waits for. Of the target's memory this reads
// only lists of descriptors, addresses and paths, and never a buffer that the call transfers.
#ifndef RECORDER_SUBJECTS_CALLS_H
#define RECORDER_SUBJECTS_CALLS_H

#include <sys/types.h>

#include "common/memory_reader.h"
#include "common/proc.h"

struct awaited {
    enum {
        AWAITS_UNKNOWN,
        AWAITS_DESCRIPTOR,
        AWAITS_TRANSFER, // from `descriptor` to `destination`, either of which may hold it up
        AWAITS_EPOLL,    // whatever `descriptor` watches
        AWAITS_ADDRESS,  // the socket address at `address`
        AWAITS_PATH,     // the path at `address`, relative to `descriptor`
        AWAITS_CHILD,    // `child`, or any child when that is 0
    } kind;
    int descriptor, destination;
    uintptr_t address;
    size_t address_bytes;
    pid_t child;
};

struct awaited awaited_by(const struct system_call *call, struct memory_reader memory);

#endif
