// What a trial of seccomp filters must know from /proc. It is read by no other system calls than
// those that the loader has made, so no inherited filter can kill for it.
#ifndef PROCESS_FILTER_STATUS_H
#define PROCESS_FILTER_STATUS_H

#include <stdbool.h>
#include <stdint.h>

// Each is 0 where the kernel does not say.
struct filter_status {
    uint32_t mode;  // not 0 under a filter
    uint32_t count; // since Linux 5.9
    uint32_t no_new_privileges, tracer, parent;
};

// From a thread's file `status`. False without /proc.
bool filter_status_read(const char *path, struct filter_status *status);
bool filter_status_read_parent(const struct filter_status *own, struct filter_status *parent);

// False when the next child could be the first in a new namespace of pids.
bool filter_status_shares_pids_with_children(void);

#endif
