// A snapshot is the profile of a log's last seconds, named and assembled.
#ifndef TOP_SNAPSHOT_H
#define TOP_SNAPSHOT_H

#include "top/feed.h"

// It borrows from its feed, and is valid until that is next updated. A zeroed one is empty.
struct snapshot {
    // Has only modules, setups, functions, frames, stacks and entries. An entry's thread is one of
    // the source's, or NONE for loading and for the time that was not sampled.
    struct profile profile;
    const struct profile *source;
    struct time_span span;
    uint64_t sample_count;
    uint64_t cpu_ns, waiting_ns; // these two make up all of the weight
    uint64_t lost_ns, not_sampled_ns, truncated_ns, unnamed_ns;
    uint64_t children_ns; // the part of the time not sampled that is unrecorded children's
    bool has_gap;
};

// Drops the feed's samples from before the span, so no later span may begin earlier than
// `journal.kept_ns` before the log's end.
void snapshot_init(struct snapshot *snapshot, struct feed *feed, const struct journal *journal,
                   struct time_span span, bool is_live);
void snapshot_deinit(struct snapshot *snapshot);

#endif
