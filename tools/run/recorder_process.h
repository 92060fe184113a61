// The process that records from outside; see outside/order.h. It has a session of its own and takes
// no signal, and ends its logs when prof-run tells it to or dies.
#ifndef RUN_RECORDER_PROCESS_H
#define RUN_RECORDER_PROCESS_H

#include "outside/order.h"

struct recorder_process {
    pid_t pid; // -1 when it could not be started
    int control;
};

// All signals must be blocked. With `awaits_exec` in the order, returns once it is ready for that.
// The process closes `unwanted`, unless that is -1.
void recorder_process_start(struct recorder_process *recorder, struct outside_order order,
                            int unwanted);

void recorder_process_tell(const struct recorder_process *recorder, enum outside_word word);

// Asks it to end. The second waits for that, and returns whether all went well.
void recorder_process_dismiss(const struct recorder_process *recorder);
bool recorder_process_finish(struct recorder_process *recorder);

#endif
