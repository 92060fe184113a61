#include "worker/own_reader.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

// The kernel refuses this to a process that has changed its user. Under an emulator, the file may
// have other addresses than the program.
static bool open_file(struct own_reader *reader) {
    int file = reader->descriptors[0] = open("/proc/thread-self/mem", O_RDONLY | O_LARGEFILE);
    uintptr_t seen = 0, address = (uintptr_t)&reader->channel;
    if (file < 0)
        return false;
    if (pread64(file, &seen, sizeof seen, (off64_t)address) > 0 &&
        seen == (uintptr_t)reader->channel)
        return true;
    close(file);
    return false;
}

static enum reading_way way_without_call(struct own_reader *reader) {
    if (!(atomic_load(&reader->channel->host->avoided_calls) & AVOID_PIPES) &&
        pipe2(reader->descriptors, O_NONBLOCK) == 0)
        return READ_BY_PIPE;
    return open_file(reader) ? READ_BY_FILE : READ_NOT_AT_ALL;
}

// No filter kills for reading a file, so that comes first under one that is not known.
void own_reader_init(struct own_reader *reader, const struct channel *channel) {
    *reader = (struct own_reader){channel, READ_BY_CALL, sys_thread_id(), {-1, -1}};
    if (atomic_load(&channel->sampling->may_have_unknown_filter) && open_file(reader))
        reader->way = READ_BY_FILE;
    else if (atomic_load(&channel->sampling->must_not_read_self))
        reader->way = way_without_call(reader);
}

// A write fails where a load would fault.
static size_t read_through_pipe(const int ends[2], uint8_t *to, uintptr_t from, size_t bytes) {
    size_t done = 0;
    while (done < bytes) {
        size_t piece = MIN(bytes - done, PIPE_BUF - (from + done) % PIPE_BUF);
        if (SYS(write, ends[1], from + done, piece) != (long)piece ||
            read(ends[0], to + done, piece) != (ssize_t)piece)
            break;
        done += piece;
    }
    return done;
}

size_t own_reader_read(struct own_reader *reader, void *to, uintptr_t from, size_t bytes) {
    if (reader->way == READ_BY_CALL) {
        struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
        long copied = SYS(process_vm_readv, reader->tid, &local, 1, &remote, 1, 0);
        if (copied >= 0 || copied == -EFAULT || copied == -ENOMEM)
            return (size_t)MAX(copied, 0);
        reader->way = way_without_call(reader); // sandboxes and emulators may lack that call
    }
    if (reader->way == READ_BY_PIPE)
        return read_through_pipe(reader->descriptors, to, from, bytes);
    ssize_t copied =
        reader->way == READ_BY_FILE ? pread64(reader->descriptors[0], to, bytes, (off64_t)from) : 0;
    return (size_t)MAX(copied, 0);
}
