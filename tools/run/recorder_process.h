// The process that records from outside; see outside/order.h. It has a session of its own and takes
// no signal, and ends its logs when prof-run tells it to or dies.
#ifndef RUN_RECORDER_PROCESS_H
#define RUN_RECORDER_PROCESS_H

#include "outside/order.h"
#include "run/side_process.h"

struct recorder_process {
    struct side_process process;
    bool is_stuck;
};

// All signals must be blocked. With `awaits_exec` in the order, returns once it is ready for that.
// The process closes `unwanted`, unless that is -1.
void recorder_process_start(struct recorder_process *recorder, struct outside_order order,
                            int unwanted);

// The same in two halves, for a process that has been forked already and has started `child`, of
// which the command is a descendant. It stays until that child has ended, so that the command's CPU
// time reaches whoever waits for prof-run.
_Noreturn void recorder_process_record_descendant(struct outside_order order, int control,
                                                  pid_t child);
void recorder_process_name_descendant(const struct recorder_process *recorder,
                                      const struct outside_order *order, pid_t command);

void recorder_process_tell(const struct recorder_process *recorder, enum outside_word word);

// The first asks it to end its logs, and waits for that. The second waits for the process, and
// returns whether all went well.
void recorder_process_await(struct recorder_process *recorder);
bool recorder_process_reap(struct recorder_process *recorder);

#endif
