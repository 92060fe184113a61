// Carries a toggle from the process that got the signal to its descendants.
//
// No signal is sent on, since it could kill a process that has no handler of ours, or run one of
// the program's. The process posts an order on a board in shared memory, and the others' workers
// look there. An order says what to do and not "toggle", so it does nothing where the signal has
// arrived as well.
#ifndef WORKER_TREE_H
#define WORKER_TREE_H

#include "channel/channel.h"
#include "worker/board.h"

// A forked child keeps this.
struct tree {
    struct board *board; // NULL without a toggle
    uint64_t head_key;   // of the first process on the board, if this is it or a fork of it
    uint64_t seen_count; // of orders
    bool has_looked;
};

// For a program's first worker. Joins the run's board or makes one, and sets `board_id`.
void tree_init(struct tree *tree, const struct channel *channel);

void tree_post(struct tree *tree, const struct channel *channel, const struct order *order);

// The next order from an ancestor. A new program gets only the last one.
bool tree_take_order(struct tree *tree, const struct channel *channel, struct order *order);

// When to look again, on the monotonic clock; or UINT64_MAX.
uint64_t tree_due_ns(const struct tree *tree, const struct channel *channel);

// NULL without a board.
struct tree_logs *tree_logs(const struct tree *tree);

#endif
