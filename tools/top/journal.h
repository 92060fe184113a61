// The journal is all of a log that its last seconds depend on: the recent chunks, and the
// definitions from the older chunks of streams that go on. So its size does not follow the length
// of the log, and a reader that has grown large can be replaced by one that reads only the journal.
#ifndef TOP_JOURNAL_H
#define TOP_JOURNAL_H

#include <sys/queue.h>

#include "profile/model/profile.h"
#include "profile/read/chunks.h"
#include "top/children.h"
#include "top/definitions.h"

static inline uint64_t shared_ns(struct time_span one, struct time_span other) {
    return excess(lesser(one.end_at_ns, other.end_at_ns),
                  greater(one.start_at_ns, other.start_at_ns));
}

struct journal_stream {
    LIST_ENTRY(journal_stream) in_bucket;
    TAILQ_ENTRY(journal_stream) in_order; // of their last chunks
    uint64_t id;
    uint32_t next_sequence;
    uint32_t recent_count; // of its chunks
    bool has_ended;
    uint64_t start_at_ns, loading_ns; // the second is CPU time, and lies before the first
    uint64_t cpu_read_at_ns, cpu_ns;  // from its last PROCESS_TIME
    uint64_t sampled_ns;              // the CPU weight of its samples since then
    struct lineage lineage;
    struct time_span reaped_in; // when it was told of the children's time that is pending
    struct definitions definitions;
};

struct recent_chunk {
    STAILQ_ENTRY(recent_chunk) link;
    struct journal_stream *stream;
    uint64_t serial;    // counts all chunks that were added
    uint64_t at_ns;     // the log's time by then
    byte_array payload; // only the records that a table of time needs
    // What the kernel charged to the process between two readings, and what samples cover of it.
    struct time_span charged_in;
    uint64_t charged_ns, sampled_ns;
    // The time of children that were never recorded, and when their parent waited for them.
    struct time_span reaped_in;
    uint64_t children_ns;
    bool follows_gap;
};

enum { JOURNAL_BUCKETS = 1024 };

struct journal {
    uint64_t kept_ns;
    uint64_t run_id, epoch; // the second changes whenever the journal is emptied
    LIST_HEAD(, journal_stream) buckets[JOURNAL_BUCKETS];
    TAILQ_HEAD(, journal_stream) streams;
    STAILQ_HEAD(, recent_chunk) recent;
    uint32_t stream_count;
    uint64_t recent_bytes, next_serial;
    uint64_t start_at_ns, newest_at_ns; // the first is UINT64_MAX until the log has given a time
    uint64_t whole_from_ns;             // samples before this time have been dropped
    unsigned modes;                     // a bit for each enum log_mode that was met
    struct children children;
};

// The journal must stay in place.
void journal_init(struct journal *journal, uint64_t kept_ns);
void journal_clear(struct journal *journal);

// A chunk of another run empties the journal first.
void journal_add(struct journal *journal, const struct chunk *chunk);

static inline bool journal_has_begun(const struct journal *journal) {
    return journal->start_at_ns != UINT64_MAX;
}

bool journal_has_open_stream(const struct journal *journal);

// Whether the log is known to record other things than time, and no time.
static inline bool journal_lacks_time(const struct journal *journal) {
    return journal->modes == 1U << LOG_MODE_NO_TIME;
}

// The CPU time in this span that the kernel charged and no sample stands for.
uint64_t journal_not_sampled_ns(const struct journal *journal, struct time_span span);

// The CPU time of the children that ended in this span and were never recorded.
uint64_t journal_children_ns(const struct journal *journal, struct time_span span);

// The CPU time in this span that programs spent in exec and the loader.
uint64_t journal_loading_ns(const struct journal *journal, struct time_span span);

// Whether chunks that reached into this span are missing.
bool journal_has_gap(const struct journal *journal, struct time_span span);

#endif
