// The variables through which prof-run and the library agree on a run.
#ifndef COMMON_SETTINGS_LAUNCH_H
#define COMMON_SETTINGS_LAUNCH_H

#define LIBRARY_NAME "libprof.so"

// The library's own; see preload/process/run.h. prof-run removes it in order to begin a new run,
// unless it starts with this letter, which says that a seccomp filter may kill the profiler.
#define RUN_VARIABLE "LIBPROF_RUN"
#define SEALED_LETTER 's'

// It holds three letters and a colon, these as hexadecimal numbers that each end in a colon, and
// the log's path.
enum run_field {
    FIELD_RUN_ID,
    FIELD_START_UNIX_NS,
    FIELD_START_MONOTONIC_NS,
    FIELD_OUT_FINGERPRINT,
    FIELD_SETTINGS_FINGERPRINT,
    FIELD_SCHEDULE_ORIGIN_NS,
    FIELD_STARTS_LATE,
    FIELD_BOARD_ID,
    FIELD_PUBLISHER_PID,
    FIELD_WORD_BYTES,
    FIELD_HAS_PLAIN_LOG,
    FIELD_MORE_AVOIDED_CALLS, // that the second letter has no room for
    FIELD_HAS_UNCOUNTED_FILTERS,

    // These pass from one image of a process to the next, and are otherwise 0.
    FIELD_PID,
    FIELD_PROCESS_KEY,
    FIELD_LOGGED_CPU_NS,
    FIELD_UNLOGGED_CPU_NS,
    FIELD_UNLOGGED_SETUP_NS,
    FIELD_IS_FIRST_OF_RUN,

    FIELD_COUNT,
};

// Set by prof-run: hexadecimal numbers, each followed by a colon. A process that has no
// RUN_VARIABLE begins this run and not one of its own. So prof-run knows its logs by their id, and
// the children of a static program, which cannot load the library, still share one run. With a
// toggle signal, one more number follows: the id of the run's board; see preload/worker/board.h.
#define LAUNCH_VARIABLE "LIBPROF_LAUNCH"

enum launch_field {
    LAUNCH_RUN_ID,
    LAUNCH_START_UNIX_NS,
    LAUNCH_START_MONOTONIC_NS,
    LAUNCH_FIELD_COUNT,
};

#endif
