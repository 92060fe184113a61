#include "outside/sampling/cut_calls.h"

#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "common/proc.h"
#include "common/units.h"
#include "outside/sampling/cut_waits.h"

enum {
    WHOLE_BYTES = 4096,      // so much is read or written in one piece
    MOST_BYTES = 0x7ffff000, // that the kernel moves in one call
    PLAIN_FLAGS = MSG_NOSIGNAL | MSG_MORE | MSG_WAITALL,
    NO_FLAGS = -1,
};

enum { ZERO_DEVICE = 5, FULL_DEVICE = 7, RANDOM_DEVICE = 8, URANDOM_DEVICE = 9 }; // minor numbers

enum file_kind {
    FILE_REGULAR = 1,
    FILE_PIPE = 2,
    FILE_STREAM = 4,
    FILE_TERMINAL = 8,
    FILE_DATAGRAMS = 16,
};

// How a call is told its bytes: the first three by the argument at `count`. A batch counts whole
// messages in their place.
enum layout { IN_KERNEL, IN_BUFFER, IN_BATCH, IN_VECTOR, IN_MESSAGE };

static const struct shape {
    long number, plain_number; // the latter moves one buffer
    enum layout layout;
    int descriptor, count, flags; // places among the arguments
    unsigned file_kinds;
} shapes[] = {
    {SYS_write, SYS_write, IN_BUFFER, 0, 2, NO_FLAGS, FILE_PIPE | FILE_STREAM | FILE_TERMINAL},
    {SYS_writev, SYS_write, IN_VECTOR, 0, 2, NO_FLAGS, FILE_PIPE | FILE_STREAM | FILE_TERMINAL},
    {SYS_sendto, SYS_sendto, IN_BUFFER, 0, 2, 3, FILE_STREAM},
    {SYS_sendmsg, SYS_sendto, IN_MESSAGE, 0, 0, 2, FILE_STREAM},
    {SYS_recvfrom, SYS_recvfrom, IN_BUFFER, 0, 2, 3, FILE_STREAM},
    {SYS_recvmsg, SYS_recvfrom, IN_MESSAGE, 0, 0, 2, FILE_STREAM},
    {SYS_sendmmsg, SYS_sendmmsg, IN_BATCH, 0, 2, 3, FILE_DATAGRAMS},
    {SYS_recvmmsg, SYS_recvmmsg, IN_BATCH, 0, 2, 3, FILE_DATAGRAMS},
    {SYS_sendfile, SYS_sendfile, IN_KERNEL, 0, 3, NO_FLAGS, FILE_REGULAR | FILE_STREAM},
    {SYS_copy_file_range, SYS_copy_file_range, IN_KERNEL, 2, 4, NO_FLAGS, FILE_REGULAR},
};

static uintptr_t flags_of(const struct shape *shape, const struct system_call *call) {
    return shape->flags == NO_FLAGS ? 0 : (unsigned)call->arguments[shape->flags];
}

// NULL unless the call means to wait until all its bytes are moved.
static const struct shape *shape_of(const struct system_call *call) {
    for (const struct shape *shape = shapes; shape < shapes + sizeof shapes / sizeof *shapes;
         shape++)
        if (shape->number == call->number && !(flags_of(shape, call) & ~(uintptr_t)PLAIN_FLAGS) &&
            (shape->plain_number != SYS_recvfrom || (flags_of(shape, call) & MSG_WAITALL)))
            return shape;
    return NULL;
}

static bool is_terminal(unsigned driver) {
    return driver == TTY_MAJOR || driver == TTYAUX_MAJOR ||
           (driver >= UNIX98_PTY_SLAVE_MAJOR &&
            driver < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

static enum file_kind socket_kind_of(const char *socket_path) {
    char protocol[32] = "";
    getxattr(socket_path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0 ? FILE_STREAM
                                                                           : FILE_DATAGRAMS;
}

// 0 for any other kind, and for a descriptor that does not wait.
static unsigned file_kind_of(const char *folder, int descriptor) {
    char path[96], text[128];
    struct stat file;
    snprintf(path, sizeof path, "%s/fd/%d", folder, descriptor);
    if (stat(path, &file) != 0)
        return 0;
    if (S_ISREG(file.st_mode))
        return FILE_REGULAR;
    if (!proc_read(text, sizeof text, "%s/fdinfo/%d", folder, descriptor) ||
        (proc_number_after(text, "flags:", 8) & O_NONBLOCK))
        return 0;
    return S_ISFIFO(file.st_mode)                                      ? FILE_PIPE
           : S_ISSOCK(file.st_mode)                                    ? socket_kind_of(path)
           : S_ISCHR(file.st_mode) && is_terminal(major(file.st_rdev)) ? FILE_TERMINAL
                                                                       : 0;
}

bool cut_calls_is_endless_device(const char *folder, int descriptor) {
    char path[96];
    struct stat file;
    snprintf(path, sizeof path, "%s/fd/%d", folder, descriptor);
    if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode) || major(file.st_rdev) != MEM_MAJOR)
        return false;
    unsigned device = minor(file.st_rdev);
    return device == ZERO_DEVICE || device == FULL_DEVICE || device == RANDOM_DEVICE ||
           device == URANDOM_DEVICE;
}

static bool read_memory(pid_t tid, void *to, uintptr_t from, size_t bytes) {
    return process_vm_readv(tid, &(struct iovec){to, bytes}, 1,
                            &(struct iovec){(void *)from, bytes}, 1, 0) == (ssize_t)bytes;
}

// What is left of the buffer in which the first `done` bytes end; empty after the last.
static struct iovec find_rest(pid_t tid, const struct shape *shape, const struct system_call *call,
                              size_t done) {
    const uintptr_t *arguments = call->arguments;
    struct iovec buffers[UIO_MAXIOV], none = {NULL, 0};
    struct msghdr message = {.msg_iov = (void *)arguments[1], .msg_iovlen = 1};
    if (shape->layout == IN_KERNEL || shape->layout == IN_BUFFER)
        buffers[0] = (struct iovec){(void *)arguments[1], arguments[shape->count]};
    else if (shape->layout == IN_VECTOR)
        message.msg_iovlen = arguments[shape->count];
    else if (!read_memory(tid, &message, arguments[1], sizeof message) ||
             (call->number == SYS_recvmsg && message.msg_control)) // which recvfrom would drop
        return none;
    if (shape->layout >= IN_VECTOR &&
        (message.msg_iovlen > UIO_MAXIOV || !read_memory(tid, buffers, (uintptr_t)message.msg_iov,
                                                         message.msg_iovlen * sizeof *buffers)))
        return none;
    for (size_t i = 0; i < message.msg_iovlen; done -= buffers[i++].iov_len)
        if (done < buffers[i].iov_len)
            return (struct iovec){(void *)((uintptr_t)buffers[i].iov_base + done),
                                  buffers[i].iov_len - done};
    return none;
}

// recvmmsg leaves what has interrupted it as the socket's error, which the next one takes away. It
// has written back what is left of its timeout.
static bool find_next_batch(pid_t tid, const struct system_call *whole, size_t done,
                            struct system_call *next) {
    size_t count = (unsigned)whole->arguments[2];
    long left[2] = {0, 0};
    if (whole->number == SYS_sendmmsg)
        count = MIN(count, UIO_MAXIOV);
    else if (whole->arguments[4] &&
             !(read_memory(tid, left, whole->arguments[4], sizeof left) && (left[0] || left[1])))
        return false;
    *next = *whole;
    next->arguments[1] += done * sizeof(struct mmsghdr);
    next->arguments[2] = count - done;
    return done < count;
}

bool cut_calls_next(pid_t tid, const struct system_call *whole, size_t done,
                    struct system_call *next) {
    if (cut_waits_include(whole))
        return cut_waits_next(whole, done, next);
    const struct shape *shape = shape_of(whole);
    if (!shape || done >= MOST_BYTES)
        return false;
    if (shape->layout == IN_BATCH)
        return find_next_batch(tid, whole, done, next);
    struct iovec rest = find_rest(tid, shape, whole, done);
    size_t bytes = MIN(rest.iov_len, MOST_BYTES - done);
    *next = (struct system_call){
        shape->plain_number,
        {whole->arguments[0], (uintptr_t)rest.iov_base, bytes, flags_of(shape, whole)}};
    if (shape->layout == IN_KERNEL) { // which has moved the offsets on
        *next = *whole;
        next->arguments[shape->count] = bytes;
    }
    return bytes > 0;
}

bool cut_calls_was_short(const struct stopped_thread *stopped) {
    const struct shape *shape = shape_of(&stopped->call);
    return shape && stopped->result > 0 &&
           (uintptr_t)stopped->result < stopped->call.arguments[shape->count];
}

void cut_calls_avoid_sigpipe(struct system_call *next) {
    if (next->number == SYS_write)
        next->number = SYS_sendto;
    if (next->number == SYS_sendto || next->number == SYS_sendmmsg)
        next->arguments[3] |= MSG_NOSIGNAL;
}

// The strict mode has none, and before Linux 5.9 only the mode is shown.
static uint64_t count_filters(const char *folder) {
    uint64_t mode = 0, count = 0;
    proc_status_number(folder, "Seccomp", 10, &mode);
    proc_status_number(folder, "Seccomp_filters", 10, &count);
    return count + (mode != 0);
}

// A filter that we have too is no program's own choice of calls.
static bool has_own_filter(const char *folder) {
    return count_filters(folder) > count_filters(PROC_SELF.process);
}

// Whether a readv was short does not show in the registers, but making it again does no harm.
static bool is_repeatable(const char *folder, const struct system_call *call, size_t done) {
    const uintptr_t *arguments = call->arguments;
    if (call->number == SYS_getrandom)
        return done < MIN(arguments[1], MOST_BYTES);
    bool is_short = call->number == SYS_read || call->number == SYS_pread64
                        ? done < MIN(arguments[2], MOST_BYTES)
                        : call->number == SYS_readv && done >= WHOLE_BYTES;
    return is_short && cut_calls_is_endless_device(folder, (int)arguments[0]);
}

enum cut_kind cut_calls_judge(pid_t tid, const struct stopped_thread *stopped) {
    const struct system_call *call = &stopped->call;
    if (call->number < 0 || stopped->result <= 0)
        return CUT_NONE;
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", (int)tid);
    size_t done = (size_t)stopped->result;
    const struct shape *shape = shape_of(call);
    struct system_call next;
    enum cut_kind kind = is_repeatable(folder, call, done) ? CUT_REPEATABLE : CUT_NONE;
    unsigned file_kind =
        shape && cut_calls_next(tid, call, done, &next)
            ? file_kind_of(folder, (int)call->arguments[shape->descriptor]) & shape->file_kinds
            : 0;
    if (file_kind && !has_own_filter(folder))
        kind = file_kind & (FILE_STREAM | FILE_DATAGRAMS) ? CUT_ON_SOCKET : CUT_UNFINISHED;
    else if ((file_kind && next.number == call->number) ||
             (cut_waits_include(call) && cut_waits_next(call, done, &next)))
        kind = CUT_UNFINISHED;
    return kind != CUT_NONE && stopped_thread_follows_call(tid, stopped) ? kind : CUT_NONE;
}

bool cut_calls_may_be_partial(const struct system_call *call) {
    if (cut_waits_include(call))
        return true;
    const struct shape *shape = shape_of(call);
    return shape && (shape->layout != IN_BUFFER || call->arguments[shape->count] > WHOLE_BYTES);
}
