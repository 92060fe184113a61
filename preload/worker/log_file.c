#include "worker/log_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "channel/identity.h"
#include "settings/values.h"
#include "worker/context.h"
#include "worker/log_claim.h"
#include "worker/log_path.h"
#include "worker/processes.h"
#include "worker/windows.h"

static int descriptor = -1;

// The next window's file, while the old stream is being ended.
static struct claim next_claim;
static char next_path[PATH_MAX];

static const char *describe_errno(int error) {
    if (error == ENXIO || error == EAGAIN)
        return "nobody is reading it";
    return error == EFBIG ? "it has reached the limit on file size" : strerrordesc_np(error);
}

static const char *describe_refusal(enum claim_result result, int error) {
    static const char *const reasons[] = {
        [CLAIM_LIVE] = "another run is writing it",
        [CLAIM_NOT_A_LOG] = "it is not a libprof log; choose another PROFILE_OUT",
        [CLAIM_OLD_NOT_A_LOG] = "the earlier log cannot become .old, which is not a libprof log",
    };
    return result == CLAIM_FAILED ? describe_errno(error) : reasons[result];
}

// Processes that share a log agree through a mark in its first header, which takes no new space.
static bool is_first_to_report(void) {
    uint8_t header[LOG_HEADER_BYTES];
    struct flock range = {.l_type = F_WRLCK, .l_len = 1};
    if (descriptor < 0 || pattern_has(shared->run.path_pattern, "peh") ||
        pread(descriptor, header, sizeof header, 0) != sizeof header)
        return shared->process.is_first_of_run;
    if (fcntl(descriptor, F_OFD_SETLK, &range) != 0 && errno == EAGAIN)
        return false;
    if (pread(descriptor, header, sizeof header, 0) != sizeof header ||
        !log_chunk_mark_reported(header))
        return false;
    int flags = fcntl(descriptor, F_GETFL);
    bool is_marked = shared->log.parked != descriptor && // others append through that one
                     fcntl(descriptor, F_SETFL, flags & ~O_APPEND) == 0 &&
                     pwrite(descriptor, header, sizeof header, 0) == sizeof header;
    return is_marked || shared->process.is_first_of_run || shared->log.parked == descriptor;
}

void log_file_fail(const char *what, const char *why) {
    if (atomic_exchange(&shared->has_failed, true))
        return;
    if (is_first_to_report())
        tell("%s %s: %s; the program runs on unprofiled", what, shared->log.path, why);
    else
        trace("%s %s: %s", what, shared->log.path, why);
    atomic_store(&shared->is_sampling, false); // each thread's next tick prints, and is its last
}

static bool adopt(const struct claim *claim) {
    // A path such as /dev/stdout means another file to every process.
    char resolved[PATH_MAX];
    if (claim->is_regular && shared->process.begins_run &&
        !pattern_has(shared->run.path_pattern, "peht") && realpath(shared->log.path, resolved) &&
        log_path_quote(resolved, shared->run.path_pattern))
        memcpy(shared->log.path, resolved, sizeof resolved);
    descriptor = claim->descriptor;
    shared->log.identity = file_identity(descriptor);
    trace("process %d records into %s", (int)shared->process.pid, shared->log.path);
    return true;
}

static bool adopt_parked(void) {
    if (shared->log.parked < 0 || file_identity(shared->log.parked) != shared->log.identity)
        return false;
    descriptor = shared->log.parked;
    return true;
}

// A parent that does not pass on what we add to its environment, as Go's do not, still heads a run.
static bool join_ancestor(const struct run_chunk *owner) {
    if (!shared->process.begins_run || owner->pid > INT32_MAX ||
        !processes_is_ancestor((pid_t)owner->pid))
        return false;
    shared->run.id = owner->run_id;
    shared->run.start_unix_ns = owner->start_unix_ns;
    shared->run.start_monotonic_ns = owner->start_monotonic_ns;
    shared->process.is_first_of_run = false;
    return true;
}

static enum claim_result claim_beside(char path[PATH_MAX], struct claim *claim) {
    char suffix[16], *pattern = shared->run.path_pattern;
    size_t length = strlen(path);
    size_t suffix_bytes = (size_t)sprintf(suffix, ".%d", (int)shared->process.pid) + 1;
    errno = ENAMETOOLONG;
    if (length + suffix_bytes > PATH_MAX || strlen(pattern) + suffix_bytes > PATH_MAX)
        return CLAIM_FAILED;
    memcpy(path + length, suffix, suffix_bytes);
    enum claim_result result = log_claim(path, true, claim);
    if (result == CLAIM_OPENED && shared->process.begins_run) {
        memcpy(pattern + strlen(pattern), suffix, suffix_bytes);
        tell("another run is writing %.*s, so this one writes %s", (int)length, path, path);
    }
    return result;
}

static enum claim_result claim_present_path(char path[PATH_MAX], struct claim *claim) {
    bool may_begin = shared->process.begins_run || pattern_has(shared->run.path_pattern, "peh") ||
                     windows_are_on();
    enum claim_result result = CLAIM_FAILED;
    errno = ENAMETOOLONG;
    if (log_path_expand(shared->run.path_pattern, path))
        result = log_claim(path, may_begin, claim);
    if (result == CLAIM_LIVE && may_begin)
        result = join_ancestor(&claim->owner) ? log_claim(path, false, claim)
                                              : claim_beside(path, claim);
    return result;
}

static bool open_now(void) {
    char path[PATH_MAX];
    struct claim claim;
    enum claim_result result = claim_present_path(path, &claim);
    int error = errno;
    bool may_keep_old_window = windows_are_on() && shared->log.identity != 0;
    if (result != CLAIM_OPENED && (may_keep_old_window ? log_file_reopen() : adopt_parked()))
        return true;
    memcpy(shared->log.path, path, sizeof path);
    if (result == CLAIM_OPENED)
        return adopt(&claim);

    log_file_fail("cannot write", describe_refusal(result, error));
    return false;
}

bool log_file_open(void) {
    descriptor = -1;
    if (shared->process.begins_run &&
        !log_path_make_pattern(shared->settings.out, shared->run.path_pattern)) {
        log_file_fail("cannot write", "the path in PROFILE_OUT is too long");
        return false;
    }
    windows_catch_up();
    if (shared->settings.rotate_ns > 0 && !windows_are_on() && shared->process.has_new_settings)
        tell("PROFILE_ROTATE needs %%t in PROFILE_OUT; writing one log");
    if (shared->process.is_forked && shared->log.parked < 0 &&
        pattern_has(shared->run.path_pattern, "p")) {
        shared->log.identity = 0;
        return true;
    }
    return open_now();
}

bool log_file_reopen(void) {
    struct claim claim;
    descriptor = -1;
    if (log_claim(shared->log.path, false, &claim) == CLAIM_OPENED &&
        file_identity(claim.descriptor) == shared->log.identity) {
        descriptor = claim.descriptor;
        return true;
    }
    if (!adopt_parked())
        return false;
    flock(descriptor, LOCK_SH | LOCK_NB);
    return true;
}

const char *log_file_open_next(void) {
    if (descriptor < 0 && !open_now()) // the old window's, if that was put off
        return "there is no log";
    windows_catch_up();
    shared->process.begins_run = false;
    enum claim_result result = claim_present_path(next_path, &next_claim);
    return result == CLAIM_OPENED ? NULL : describe_refusal(result, errno);
}

void log_file_turn(void) {
    close(descriptor);
    memcpy(shared->log.path, next_path, sizeof next_path);
    adopt(&next_claim);
}

bool log_file_append(const uint8_t *bytes, size_t size) {
    if (atomic_load(&shared->has_failed) || (descriptor < 0 && !open_now()))
        return false;
    if (log_append(descriptor, bytes, size))
        return true;
    log_file_fail("cannot write", describe_errno(errno));
    return false;
}
