// How a run reaches its descendants: through one added variable, LIBPROF_RUN.
//
// It holds a letter for the run's standing, a character for the calls to avoid and one for the
// known filters, then hexadecimal numbers, then the log's absolute path, with colons between. Only
// this library reads it.
#ifndef PROCESS_RUN_H
#define PROCESS_RUN_H

#include <stdbool.h>
#include <stdint.h>

#include "common/settings/launch.h"

enum run_standing {
    RUN_RECORDING = 'r',
    RUN_FAILED = 'f', // the user has been told; descendants with the same PROFILE_OUT stay silent
    RUN_SEALED =
        SEALED_LETTER, // a seccomp filter may kill us; no descendant may do anything at all
};

// Whether an ancestor has told this process to stay inactive. Makes no system call.
bool run_forbids_recording(void);

// Whether the parent, or this process's last program, has found out what it can about its seccomp
// filters, and had any.
bool run_has_met_filters(void);

// Before the run is joined: the filters in force have been tried out, or cannot even be counted.
void run_know_filters(uint32_t count);
void run_note_uncounted_filters(void);

// Fills in the channel's run, and who the process is within it.
void run_join_or_begin(void);

// Puts the variable into the process's own environment, and makes our entry in LD_PRELOAD
// absolute, so that both hold in any working directory.
void run_publish(const char *library_path, char **initial_environment);

// In a process that cannot be recorded: sets the variable, empty, so that descendants can tell that
// they are not the first.
void run_publish_absence(void);

// Likewise, so that descendants do nothing at all.
void run_publish_seal(void);

// The rest is async-signal-safe.

// In a forked child, whose own children must find that they are under the same filters.
void run_after_fork(void);

void run_set_standing(enum run_standing standing);

// A seccomp filter could kill for these calls, here and in all descendants.
void run_avoid_calls(unsigned calls);

// One more filter is on every thread, and run_avoid_calls has been told all about it.
void run_count_filter(void);

// The entry that a program started with `environment` must get, or NULL when it has that already
// or does not preload us.
char *run_entry_for_child(char *const *environment);

// The same for the next image of this process, whose stream has ended. One caller at a time.
char *run_entry_for_next_image(char *const *environment);

#endif
