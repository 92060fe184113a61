// Carries the toggle signal that prof-run gets to the whole run.
//
// A command that has the library does that itself once it has the signal; see worker/tree.h. For
// any other, prof-run posts the order. So it makes the board, which every process can then find
// whatever has started it.
#ifndef RUN_TOGGLE_H
#define RUN_TOGGLE_H

#include "preload/worker/board.h"
#include "run/recorder_process.h"

struct toggle {
    int number;          // of the signal, or 0
    struct board *board; // NULL without a signal, or where the system refuses one
    int board_id;        // if there is one
    uint64_t seen_count;
    struct posting latest; // of those for all; its order has no start if there is none
};

void toggle_init(struct toggle *toggle, int number, uint64_t run_id);
void toggle_deinit(struct toggle *toggle);

// For each such signal. Returns whether the command is to get it too.
bool toggle_spread(struct toggle *toggle, const struct outside_order *order, pid_t command,
                   const struct recorder_process *recorder);

#endif
