#include "worker/log_claim.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/context.h"
#include "worker/processes.h"

enum {
    // Whoever has the exclusive lock needs it for far less than these attempts take together.
    MOST_ATTEMPTS = 200,
    RETRY_NS = 1000 * 1000,

    // A pipe's reader may start late, or fall behind for a moment.
    PIPE_PATIENCE_MS = 1000,
};

bool log_append(int descriptor, const uint8_t *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            if (poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, PIPE_PATIENCE_MS) == 0)
                return false;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool write_run_chunk(int descriptor) {
    struct process_status self = {.start_ticks = 0};
    processes_status(0, &self);
    uint8_t chunk[RUN_CHUNK_MAX_BYTES];
    const struct run *run = &shared->run;
    struct run_chunk fields = {run->id, run->start_unix_ns, run->start_monotonic_ns,
                               (uint64_t)shared->process.pid, self.start_ticks};
    return log_append(descriptor, chunk, log_chunk_encode_run(chunk, &fields));
}

static enum claim_result open_special(const char *path, struct claim *claim) {
    bool is_first = shared->process.begins_run && shared->log.identity == 0;
    for (int waited_ms = 0;; waited_ms++) {
        claim->descriptor = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
        if (claim->descriptor >= 0)
            return !is_first || write_run_chunk(claim->descriptor) ? CLAIM_OPENED : CLAIM_FAILED;
        if (errno != ENXIO || !is_first || waited_ms == PIPE_PATIENCE_MS)
            return CLAIM_FAILED;
        sys_sleep(MILLISECOND_NS);
    }
}

enum content { CONTENT_EMPTY, CONTENT_OURS, CONTENT_OTHER_LOG, CONTENT_FOREIGN };

static enum content inspect(int descriptor, struct run_chunk *owner) {
    uint8_t head[RUN_CHUNK_MAX_BYTES];
    ssize_t size = pread(descriptor, head, sizeof head, 0);
    if (!log_chunk_decode_run(head, size > 0 ? (size_t)size : 0, owner))
        return size == 0 ? CONTENT_EMPTY : CONTENT_FOREIGN;
    return owner->run_id == shared->run.id ? CONTENT_OURS : CONTENT_OTHER_LOG;
}

static bool is_alive(const struct run_chunk *owner) {
    struct process_status status;
    return owner->pid > 0 && owner->pid <= INT32_MAX && (pid_t)owner->pid != shared->process.pid &&
           processes_status((pid_t)owner->pid, &status) &&
           status.start_ticks == owner->pid_start_ticks &&
           (!status.is_zombie || status.thread_count > 1);
}

static bool is_still_at(const char *path, int descriptor) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static bool may_be_replaced(const char *path) {
    struct stat file;
    if (lstat(path, &file) != 0)
        return true;
    struct run_chunk owner;
    int descriptor = S_ISREG(file.st_mode) ? open(path, O_RDONLY) : -1;
    bool is_log = descriptor >= 0 && inspect(descriptor, &owner) != CONTENT_FOREIGN;
    if (descriptor >= 0)
        close(descriptor);
    return is_log;
}

// Where the path is a link, the file behind it is moved, and the link leads to the new log.
static enum claim_result move_aside(const char *path) {
    char file[PATH_MAX], old[PATH_MAX + sizeof ".old"];
    if (!realpath(path, file))
        return CLAIM_FAILED;
    snprintf(old, sizeof old, "%s.old", file);
    if (!may_be_replaced(old))
        return CLAIM_OLD_NOT_A_LOG;
    trace("moving the earlier log to %s", old);
    return rename(file, old) == 0 ? CLAIM_OPENED : CLAIM_FAILED;
}

// False when it should be tried again, with a new descriptor.
static bool judge(const char *path, bool may_begin, struct claim *claim,
                  enum claim_result *result) {
    int descriptor = claim->descriptor;
    *result = CLAIM_LIVE;
    enum content content = inspect(descriptor, &claim->owner);
    if (content != CONTENT_OURS && content != CONTENT_FOREIGN && may_begin) {
        // A file system without locks leaves only the first process to go by.
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            return content == CONTENT_OTHER_LOG && is_alive(&claim->owner);
        if (!is_still_at(path, descriptor))
            return false;
        content = inspect(descriptor, &claim->owner);
    }
    if (content == CONTENT_FOREIGN) {
        *result = CLAIM_NOT_A_LOG;
    } else if (content == CONTENT_OURS) {
        *result = CLAIM_OPENED;
    } else if (may_begin && content == CONTENT_EMPTY) {
        *result = write_run_chunk(descriptor) ? CLAIM_OPENED : CLAIM_FAILED;
    } else if (may_begin && !is_alive(&claim->owner)) {
        *result = move_aside(path);
        if (*result == CLAIM_OPENED) {
            *result = CLAIM_LIVE;
            return false;
        }
    }
    return true;
}

enum claim_result log_claim(const char *path, bool may_begin, struct claim *claim) {
    struct stat file;
    *claim = (struct claim){.is_regular = stat(path, &file) != 0 || S_ISREG(file.st_mode)};
    if (!claim->is_regular)
        return open_special(path, claim);

    enum claim_result result = CLAIM_LIVE;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int flags = O_RDWR | O_APPEND | O_NOCTTY | (may_begin ? O_CREAT : 0);
        claim->descriptor = open(path, flags, 0666);
        if (claim->descriptor < 0)
            return CLAIM_FAILED;
        bool is_decided = judge(path, may_begin, claim, &result);
        if (result == CLAIM_OPENED) {
            for (int i = 0; i < MOST_ATTEMPTS && flock(claim->descriptor, LOCK_SH | LOCK_NB) != 0 &&
                            errno == EWOULDBLOCK;
                 i++)
                sys_sleep(RETRY_NS);
            return result;
        }
        int error = errno;
        close(claim->descriptor);
        errno = error;
        if (is_decided)
            break;
        if (attempt > 0)
            sys_sleep(RETRY_NS);
    }
    return result;
}
