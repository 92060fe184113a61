#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

static struct {
    const char *name; // for messages
    int descriptor;
    int closed_pipe_status;
    gzFile gzip;
    uint64_t written_bytes; // before compression
    char final_path[PATH_MAX];
    char temporary_path[PATH_MAX + 32]; // empty when the output is written in place
} sink;

static _Noreturn void fail_to_write(void) {
    if (errno == EPIPE) // the reader has seen enough
        quick_exit(sink.closed_pipe_status);
    fail("cannot write %s: %s", sink.name, strerror(errno));
}

void output_set_closed_pipe_status(int status) { sink.closed_pipe_status = status; }

static void remove_temporary(void) {
    if (sink.temporary_path[0])
        unlink(sink.temporary_path);
}

static void on_fatal_signal(int number) {
    remove_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_signals(void) {
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (signal(fatal_signals[i], on_fatal_signal) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
    // The write then fails, and says why.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

// Makes a file beside the one that `path` leads to, with the owner and mode that it has or would
// get.
static int open_temporary(const char *path, const struct stat *existing) {
    if (!existing || !realpath(path, sink.final_path)) {
        errno = ENAMETOOLONG;
        if (snprintf(sink.final_path, PATH_MAX, "%s", path) >= PATH_MAX)
            return -1;
    }
    if (existing && access(path, W_OK) != 0)
        return -1;
    char name[sizeof sink.temporary_path];
    int folder_length = (int)(text_base_name(sink.final_path) - sink.final_path);
    snprintf(name, sizeof name, "%.*s.prof-dump-XXXXXX", folder_length, sink.final_path);
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    memcpy(sink.temporary_path, name, sizeof name);
    at_quick_exit(remove_temporary);
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, existing ? existing->st_mode & 0777 : 0666 & ~mask);
    // Only root can keep the owner. Others may at least be able to keep the group.
    bool keeps_owners = existing && (fchown(descriptor, existing->st_uid, existing->st_gid) == 0 ||
                                     fchown(descriptor, (uid_t)-1, existing->st_gid) == 0);
    (void)keeps_owners;
    return descriptor;
}

bool is_same_file(const char *path, const char *other_path) {
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

// The number in a path such as /dev/fd/3, or -1.
static int descriptor_named(const char *path) {
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const char *name = text_base_name(path);
    uint32_t number;
    bool is_listed = text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
    return is_listed && text_parse_rank(name, &number) ? (int)number : -1;
}

// A link to a file that does not exist yet stays a link. The file is made for a moment, so that the
// kernel follows the link by its own rules.
static int open_behind_link(const char *path) {
    char target[PATH_MAX];
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 || close(descriptor) != 0 || !realpath(path, target) || unlink(target) != 0)
        return -1;
    return open_temporary(target, NULL);
}

static int open_path(const char *path) {
    // Replacing the file behind a descriptor would lose what others have written to it.
    int named = descriptor_named(path);
    if (named >= 0)
        return fcntl(named, F_DUPFD_CLOEXEC, 0);
    struct stat status, standard_output;
    if (stat(path, &status) != 0)
        return lstat(path, &status) == 0 ? open_behind_link(path) : open_temporary(path, NULL);
    if (fstat(STDOUT_FILENO, &standard_output) == 0 && status.st_dev == standard_output.st_dev &&
        status.st_ino == standard_output.st_ino)
        return STDOUT_FILENO;
    return S_ISREG(status.st_mode) ? open_temporary(path, &status)
                                   : open(path, O_WRONLY | O_CLOEXEC);
}

// A failure ends the program at once, so that a long export does not run on into a full disk.
static ssize_t write_bytes(void *unused, const char *bytes, size_t length) {
    (void)unused;
    sink.written_bytes += length;
    limits_require_output(sink.written_bytes);
    for (size_t done = 0; done < length;) {
        ssize_t written = sink.gzip ? (ssize_t)gzfwrite(bytes + done, 1, length - done, sink.gzip)
                                    : write(sink.descriptor, bytes + done, length - done);
        if (written <= 0)
            fail_to_write();
        done += (size_t)written;
    }
    return (ssize_t)length;
}

FILE *output_open(const char *path, bool gzip) {
    static char buffer[64 << 10];
    handle_signals();
    sink.name = path ? path : "to standard output";
    sink.descriptor = path ? open_path(path) : STDOUT_FILENO;
    if (sink.descriptor < 0)
        fail_to_write();
    sink.gzip = gzip ? gzdopen(sink.descriptor, "wb") : NULL;
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_bytes});
    if (!stream || (gzip && !sink.gzip))
        fail_to_write();
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
}

void output_finish(FILE *stream) {
    progress_clear();
    fclose(stream);
    if (sink.gzip ? gzclose(sink.gzip) != Z_OK : close(sink.descriptor) != 0)
        fail_to_write();
    if (sink.temporary_path[0] && rename(sink.temporary_path, sink.final_path) != 0)
        fail_to_write();
    sink.temporary_path[0] = '\0';
}
