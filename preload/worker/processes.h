// What /proc says of processes.
#ifndef WORKER_PROCESSES_H
#define WORKER_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_status {
    bool is_zombie; // its first thread has ended
    pid_t parent;
    uint64_t thread_count, start_ticks, exit_code;
};

// `pid` 0 is this process. False when there is no such process, or no /proc.
bool processes_status(pid_t pid, struct process_status *status);

bool processes_is_ancestor(pid_t pid);

#endif
