// Reads this process's memory without ever faulting, in a way that its seccomp filters allow.
#ifndef WORKER_OWN_READER_H
#define WORKER_OWN_READER_H

#include "channel/channel.h"

enum reading_way { READ_BY_CALL, READ_BY_PIPE, READ_BY_FILE, READ_NOT_AT_ALL };

struct own_reader {
    const struct channel *channel;
    enum reading_way way;
    pid_t tid;          // the worker's
    int descriptors[2]; // of the pipe, or the file's alone
};

// For each worker thread, which has a new table of descriptors and may be under new filters.
void own_reader_init(struct own_reader *reader, const struct channel *channel);

// Returns how many leading bytes it could read.
size_t own_reader_read(struct own_reader *reader, void *to, uintptr_t from, size_t bytes);

#endif
