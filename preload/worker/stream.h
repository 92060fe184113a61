// This process image's stream: its opening records, its running account and its end.
#ifndef WORKER_STREAM_H
#define WORKER_STREAM_H

#include <stdbool.h>

#include "libprof/log_format.h"

// For a new worker thread. Each returns false when the log is out of reach.
bool stream_begin(void);
bool stream_continue(void);

// Logs the waiting captures. True when there were any.
bool stream_drain(void);

// Brings the CPU times up to date and writes a chunk, if there is anything new.
void stream_flush(void);

// `notice` says why recording ends here, and may be empty.
void stream_end(enum log_end reason, const char *notice);

// The window is over: ends the stream, and begins another in the next file. Captures that arrive
// meanwhile wait in their rings. If that file cannot be opened the stream goes on, with a notice.
void stream_rotate(void);

// The worker thread is about to end. Leaves the chunk that ends the stream in the channel, or with
// `is_for_good` writes it.
void stream_step_aside(bool is_for_good);

#endif
