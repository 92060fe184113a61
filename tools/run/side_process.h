// A process that does a job for prof-run, and is joined to it by a socket.
#ifndef RUN_SIDE_PROCESS_H
#define RUN_SIDE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct side_process {
    pid_t pid; // -1 when it could not be started
    int socket;
};

// True in the new process, where `socket` is the other end.
bool side_process_fork(struct side_process *process);

// For the process itself. Whoever signals prof-run by its name must not hit this one as well.
void side_process_take_name(const char *name);

// Sends an int, and waits for the answer. False if the process has gone.
bool side_process_ask(const struct side_process *process, int question, void *answer, size_t bytes);

#endif
