// The shared memory in which the processes of a run post orders to start or pause; see tree.h.
// prof-run makes it, or else the run's first process.
//
// The board is a System V segment that is marked for removal. Linux lets a new program attach such
// a segment by its id, and frees it with the last process, so there is no file or descriptor.
// Processes that have dropped their rights can write to it, so it holds no path and no address.
#ifndef WORKER_BOARD_H
#define WORKER_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/units.h"

// Signals that reach several processes within this time are meant as one.
#define ONE_TOGGLE_NS SECOND_NS

enum { BOARD_PLACES = 256 };

// 32-bit and 64-bit programs must lay all of these out alike.
struct order {
    uint64_t start_ns, stop_ns; // monotonic; `stop_ns` is 0 for no limit
    uint32_t number_in_second;  // for %t
    uint32_t is_start;          // or else a pause
};

// The start tells a process from an earlier one with its id. It is 0 where /proc does not say.
struct sender {
    uint64_t pid, start_ticks;
};

struct posting {
    struct order order;
    struct sender sender;
    uint64_t is_for_all; // even for a daemon, which has lost its ancestors
};

// What the processes tell each other about their logs.
struct tree_logs {
    _Atomic uint64_t prepared_ns;    // when an empty log was opened for later use
    _Atomic uint64_t first_start_ns; // of any recording
    _Atomic uint64_t named_identity; // of the log that was last opened by its name
    _Atomic uint64_t named_ns;       // and when
    _Atomic uint64_t missed_ns;      // when a process last wrote to another for lack of rights
};

struct board {
    uint64_t run_id;
    uint64_t commands_parent; // its pid, if prof-run has made the board; or 0
    struct tree_logs logs;
    _Atomic uint64_t count;
    struct place {
        _Atomic uint64_t number; // of the posting, from 1; 0 while it is being written
        struct posting posting;
    } places[BOARD_PLACES];
};

// Each returns NULL when it fails. Only forks can share a nameless board.
struct board *board_make(uint64_t run_id, int *id);
struct board *board_make_nameless(uint64_t run_id);
struct board *board_join(int id, uint64_t run_id);

// Returns how many postings came before this one.
uint64_t board_post(struct board *board, const struct posting *posting);

// The next posting after the first `*seen_count`, which it advances. `board` may be NULL.
bool board_read(struct board *board, uint64_t *seen_count, struct posting *posting);

#endif
