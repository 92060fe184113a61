// This process's way to its log. After a failure recording has stopped, and the user has been told
// once for the run.
#ifndef WORKER_LOG_FILE_H
#define WORKER_LOG_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// For a new stream. A forked child whose path may differ from its parent's puts this off until its
// first write, since it will probably call exec first.
bool log_file_open(void);

// For a new thread that goes on with the stream.
bool log_file_reopen(void);

// Opens the present window's file, to which log_file_turn then changes over. On failure returns
// why, and the log stays as it is.
const char *log_file_open_next(void);
void log_file_turn(void);

bool log_file_append(const uint8_t *bytes, size_t size);

// Stops recording. The line is shown if it is the run's first of its kind.
void log_file_fail(const char *what, const char *why);

#endif
