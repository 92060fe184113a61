// What only its parent can learn of the command.
//
// That parent is prof-run, or else a stand-in that waits on its behalf; see command_start.h. The
// stand-in stays in the job's group and session, so that job control works as it would without it.
// It passes on the signals that are sent to it alone, and it ends when prof-run does.
#ifndef RUN_COMMAND_PROCESS_H
#define RUN_COMMAND_PROCESS_H

#include <signal.h>

#include "common/children.h"
#include "run/side_process.h"

struct command_process {
    pid_t pid;
    struct side_process stand_in; // with the pid -1 where prof-run is the parent
};

// All signals must be blocked for each of these.

// The stand-in's life. `socket` leads to `launcher`, which calls command_process_meet with its end.
_Noreturn void command_process_stand_in(pid_t command, pid_t launcher, int socket);

// False if no stand-in has started the command.
bool command_process_meet(struct command_process *process, int socket);

// Returns the next signal's number, or less than 1. Either may mean that there is news.
int command_process_await_signal(const struct command_process *process, siginfo_t *signal);

// As waitid with WNOHANG. A stand-in that is killed takes the command with it.
bool command_process_has_news(const struct command_process *process, int kinds, siginfo_t *news);

// Sets the status and the CPU time.
void command_process_reap(struct command_process *process, struct child_end *end);

#endif
