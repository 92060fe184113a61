// This process image's stream: its opening records, its running account and its end.
#ifndef WORKER_STREAM_H
#define WORKER_STREAM_H

#include <stdbool.h>

#include "libprof/log_format.h"

// For a process's first worker thread. It opens a stream if the recording runs. False when the log
// is out of reach for good.
bool stream_begin(void);

// The same for a later thread.
bool stream_continue(void);

// Opens a stream whose times count from now. The log must be open.
void stream_restart(void);

// Logs what waits in the rings, or throws it away while no stream is open. True when there was any.
bool stream_drain(void);

// Brings the CPU times up to date and writes a chunk, if there is anything new.
void stream_flush(void);

// Logs the end of the open stream, if any. `notice` says why recording ends here, and may be empty.
void stream_end(enum log_end reason, const char *notice);

// Ends the stream, after which none is open.
void stream_close(enum log_end reason);

// The window is over: ends the stream, and begins another in the next file. Captures that arrive
// meanwhile wait in their rings. If that file cannot be opened the stream goes on, with a notice.
void stream_rotate(void);

// The worker thread is about to end. Leaves the chunk that ends the stream in the channel, or with
// `is_for_good` writes it.
void stream_step_aside(bool is_for_good);

#endif
