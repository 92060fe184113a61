// What is to be recorded from outside. The recorder is a process of its own, so that it can let go
// of its targets in good order whatever happens to prof-run.
#ifndef OUTSIDE_ORDER_H
#define OUTSIDE_ORDER_H

#include <stdbool.h>

#include "common/process.h"

enum outside_word {
    OUTSIDE_TOGGLE,
    OUTSIDE_READ_BOARD, // which is otherwise done only ten times a second
};

#define DEPUTY_NAME "outside-rec"

struct outside_order {
    struct run run;
    char *const *environment; // with the settings, and an absolute PROFILE_OUT
    const pid_t *pids;
    size_t pid_count;

    // The one process is a command that has the preload. Only those programs in its tree are
    // recorded that the library cannot record, and from their start.
    bool is_beside_preload;
    bool awaits_exec; // and the command is known to be such a program, so it waits for us
    bool is_quiet;

    // See deputy_words.h.
    const char *deputy_path; // NULL when none has been built
    bool is_deputy;

    struct board *board; // on which the run's toggles are posted; or NULL

    // A socket. Each byte that comes is an outside_word, and its end ends the recording. With
    // `awaits_exec`, one byte goes back when the command may call exec. A deputy's carries words.
    int control;
};

// Returns when the recording is over: false if it could not be made, which it has then explained.
// All signals must be blocked.
bool outside_record(const struct outside_order *order);

#endif
