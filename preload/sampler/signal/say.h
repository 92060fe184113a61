// Writes to the host's stderr without harming it. Signal context too.
//
// Nothing is written once descriptor 2 is another file than it was at the start, and a closed pipe
// or a file-size limit raises no signal.
#ifndef SAMPLER_SIGNAL_SAY_H
#define SAMPLER_SIGNAL_SAY_H

#include <stddef.h>

enum say_patience { SAY_IF_READY, SAY_AND_WAIT };

// Notes which file stderr is now, and drops any messages that are waiting.
void say_init(void);

// In a forked child: the waiting messages are the parent's.
void say_forget_messages(void);

void say_bytes(const char *text, size_t length);

// Prints the lines that the worker has left.
void say_worker_messages(enum say_patience patience);

// A write that raises no signal on the calling thread. Returns what the system call returns.
long write_quietly(int descriptor, const void *bytes, size_t length);

#endif
