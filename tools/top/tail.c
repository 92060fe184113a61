#include "top/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/units.h"
#include "top/targets.h"

enum { FREED_STEP_BYTES = 1 << 20, KEPT_START_BYTES = 4096 };

// A folder may have very many logs, so the search for the next rests this many times as long as it
// took.
enum { REST_PER_SEARCH = 100 };

// A writer on another machine shows only by its writes.
#define LONGEST_UNSEEN_WRITER_SILENCE_NS (3 * SECOND_NS)

static uint64_t ns_of(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return ns_of(now);
}

uint64_t monotonic_ns(void) { return read_clock(CLOCK_MONOTONIC); }

void tail_init(struct tail *tail, const char *name, bool is_private) {
    *tail = (struct tail){.is_private = is_private};
    series_init(&tail->series, name);
}

static void leave_log(struct tail *tail, bool reads_its_rest) {
    if (tail->has_earlier)
        chunk_reader_deinit(&tail->earlier_chunks);
    tail->has_earlier = tail->is_open && reads_its_rest;
    if (tail->has_earlier)
        tail->earlier_chunks = tail->chunks;
    else if (tail->is_open)
        chunk_reader_deinit(&tail->chunks);
    tail->is_open = false;
    tail->phase = PHASE_AWAITED;
    tail->chunks = (struct chunk_reader){0};
    tail->run = (struct run_chunk){0};
    tail->freed_bytes = 0;
}

void tail_deinit(struct tail *tail) { leave_log(tail, false); }

static struct run_chunk read_run(const struct tail *tail) {
    uint8_t start[RUN_CHUNK_MAX_BYTES];
    ssize_t got = pread(tail->chunks.descriptor, start, sizeof start, 0);
    struct run_chunk run;
    log_chunk_decode_run(start, got > 0 ? (size_t)got : 0, &run);
    return run;
}

// By another file, or in place.
static bool is_replaced(const struct tail *tail, const struct stat *named) {
    return named->st_dev != tail->file.st_dev || named->st_ino != tail->file.st_ino ||
           (uint64_t)named->st_size < tail->chunks.read_bytes ||
           (tail->run.run_id && read_run(tail).run_id != tail->run.run_id);
}

static void open_if_new(struct tail *tail, struct journal *journal) {
    const char *path = tail->series.path;
    struct stat named;
    if (stat(path, &named) != 0) {
        if (errno != ENOENT && !tail->is_open)
            fail("cannot read %s: %s", path, strerror(errno));
        return;
    }
    if (tail->is_open && !is_replaced(tail, &named))
        return;
    if (!S_ISREG(named.st_mode))
        fail("cannot follow %s: it is not a regular file", path);
    if (tail->is_open) {
        leave_log(tail, false);
        journal_clear(journal);
    }
    chunk_reader_init(&tail->chunks, path);
    tail->file = named;
    tail->run = read_run(tail);
    tail->chunks.is_following = tail->is_open = true;
}

static bool has_writer_here(const struct tail *tail) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = LOCK_OF_RUN, .l_len = 1};
    if (fcntl(tail->chunks.descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
        return true;
    return tail->run.pid > 0 && tail->run.pid <= INT32_MAX &&
           target_lives((struct target){(pid_t)tail->run.pid, tail->run.pid_start_ticks});
}

// A writer that cannot append says so in the first chunk, which has been read long before.
static bool has_failed_writer(const struct tail *tail) {
    uint8_t flags;
    return tail->run.pid && pread(tail->chunks.descriptor, &flags, 1, LOG_AT_FLAGS) == 1 &&
           (flags & LOG_FLAG_WRITE_FAILED);
}

static void follow_series(struct tail *tail, struct journal *journal) {
    if (!tail->series.has_time || tail->phase == PHASE_CATCHING_UP)
        return;
    bool has_writer = tail->is_open && (tail->phase == PHASE_LIVE || has_writer_here(tail));
    bool takes_any_run = tail->series.is_pattern && !has_writer;
    tail->has_seen_writer |= has_writer;
    if (!(tail->has_seen_writer || takes_any_run) || monotonic_ns() < tail->search_due_ns)
        return;
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    enum series_step step = series_advance(&tail->series, tail->run.run_id, takes_any_run);
    if (step == SERIES_STAYS) {
        tail->search_due_ns =
            monotonic_ns() + REST_PER_SEARCH * (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns);
        return;
    }
    bool goes_on = step == SERIES_GOES_ON && tail->chunks.read_bytes > 0;
    leave_log(tail, goes_on);
    if (!goes_on)
        journal_clear(journal);
    open_if_new(tail, journal);
}

// Returns whether the time has run out first.
static bool read_chunks(struct chunk_reader *chunks, struct journal *journal, uint64_t end_ns) {
    for (struct chunk chunk; chunk_reader_next(chunks, &chunk);) {
        journal_add(journal, &chunk);
        if (monotonic_ns() > end_ns)
            return true;
    }
    return false;
}

static void require_log(const struct chunk_reader *chunks) {
    if (chunks->chunk_count == 0 && chunks->newer_version)
        fail("%s has log format %" PRIu32 ", and this prof-top reads format %d: use a newer one",
             chunks->path, chunks->newer_version, LOG_FORMAT_VERSION);
    if (!chunks->has_seen_magic && chunks->read_bytes >= LOG_MAGIC_BYTES)
        fail("%s is not a libprof log", chunks->path);
}

// Not every file system can do this; see attach.h for the others.
static void free_what_was_read(struct tail *tail) {
    if (tail->chunks.read_bytes < tail->freed_bytes + FREED_STEP_BYTES)
        return;
    tail->freed_bytes = tail->chunks.read_bytes;
    int file = open(tail->series.path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return;
    fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, KEPT_START_BYTES,
              (off_t)(tail->freed_bytes - KEPT_START_BYTES));
    close(file);
}

void tail_read(struct tail *tail, struct journal *journal, uint64_t most_ns) {
    open_if_new(tail, journal);
    follow_series(tail, journal);
    if (!tail->is_open)
        return;
    if (!tail->run.pid)
        tail->run = read_run(tail);
    bool has_writer = has_writer_here(tail); // first, so that its last chunk is not missed
    uint64_t end_ns = monotonic_ns() + most_ns;
    bool has_more = (tail->has_earlier && read_chunks(&tail->earlier_chunks, journal, end_ns)) ||
                    read_chunks(&tail->chunks, journal, end_ns);
    require_log(&tail->chunks);
    tail->chunks.has_failed_writer |= has_failed_writer(tail);
    if (fstat(tail->chunks.descriptor, &tail->file) != 0)
        fail("cannot read %s: %s", tail->series.path, strerror(errno));
    tail->silent_ns = excess(read_clock(CLOCK_REALTIME), ns_of(tail->file.st_mtim));
    has_writer |=
        tail->silent_ns < LONGEST_UNSEEN_WRITER_SILENCE_NS && journal_has_open_stream(journal);
    if (has_more)
        tail->phase = PHASE_CATCHING_UP;
    else if (!journal_has_begun(journal))
        tail->phase = PHASE_AWAITED;
    else
        tail->phase = has_writer ? PHASE_LIVE : PHASE_ENDED;
    if (tail->is_private)
        free_what_was_read(tail);
}
