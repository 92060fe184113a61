// Starts the command, and the recorder that looks at it from outside.
//
// Both are children of prof-run. But at its scope 1, Yama lets a process stop and read only its own
// descendants. There the recorder starts a stand-in for prof-run, which starts the command.
#ifndef RUN_COMMAND_START_H
#define RUN_COMMAND_START_H

#include "run/command_process.h"
#include "run/recorder_process.h"

struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

// All signals must be blocked; the command gets `inherited`. When it cannot be started, ends the
// program with a shell's status for that, 126 or 127.
struct command_process command_start(char *const *words, struct outside_order order,
                                     const struct signal_state *inherited,
                                     struct recorder_process *recorder);

#endif
