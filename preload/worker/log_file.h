// This process's way to its log. After a failure recording has stopped, and the user has been told
// once for the run.
#ifndef WORKER_LOG_FILE_H
#define WORKER_LOG_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Makes the run's pattern from PROFILE_OUT and the working directory. False when it is too long.
bool log_file_choose_pattern(void);

// For a process's first stream. A forked child whose path may differ from its parent's puts this
// off until its first write, since it will probably call exec first.
bool log_file_open(void);

// For a later one. Returns 0 or an errno value; a failure is reported and changes nothing.
int log_file_open_again(bool has_new_pattern);

// Opens the log ahead of a recording that is to come, in case it will be out of reach by then.
void log_file_reserve(void);

// Between two streams. A pipe stays open, or its reader would take this for the end.
void log_file_close(void);

// The thread is new, and so is its table of descriptors.
void log_file_forget_descriptor(void);

// For a new thread that goes on with the stream.
bool log_file_reopen(void);

// Opens the present window's file, to which log_file_turn then changes over. On failure returns
// why, and the log stays as it is.
const char *log_file_open_next(void);
void log_file_turn(void);

bool log_file_append(const uint8_t *bytes, size_t size);

// Whether a write has failed in a process that may record again later. In any other the failure
// is for good.
bool log_file_is_broken(void);

#endif
