// Runs the user's command as if prof-run were not there: with its descriptors, terminal, process
// group, signal mask and dispositions, and with the signals that are sent to prof-run.
#ifndef RUN_COMMAND_H
#define RUN_COMMAND_H

#include <stdbool.h>

#include "common/children.h"
#include "run/toggle.h"

// Returns how it ended. When the command cannot be started, ends the program with a shell's
// status for that, 126 or 127. Sets `*is_interrupted` if a signal asked the job to end.
// The toggle signal is kept from a command that it would kill. The order has the environment, and
// is for what the library cannot record.
struct child_end command_run(char *const *words, struct outside_order order, struct toggle *toggle,
                             bool *is_interrupted);

// Ends prof-run in the way that the command ended.
_Noreturn void command_pass_on_status(int status);

#endif
