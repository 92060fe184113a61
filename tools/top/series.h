// A series is the logs that one path with %t stands for, as --rotate writes them. It is named by
// that pattern, or by any one of its logs. A path without a time is a series of one.
#ifndef TOP_SERIES_H
#define TOP_SERIES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct series {
    char path[PATH_MAX]; // of the current log; the pattern until there is one
    bool has_time, is_pattern;
    char folder[PATH_MAX];                  // empty, or with its last slash
    char before[PATH_MAX], after[PATH_MAX]; // the time, in a log's name
    uint64_t rank;                          // of the current log's time
};

// Ends the program if the name is a pattern that cannot be followed.
void series_init(struct series *series, const char *name);

enum series_step { SERIES_STAYS, SERIES_GOES_ON, SERIES_JUMPS };

// Moves to the newest log of the run, or of any run if `takes_any_run`. It only goes on if that is
// the same run's very next log.
enum series_step series_advance(struct series *series, uint64_t run_id, bool takes_any_run);

#endif
