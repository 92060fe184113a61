// Sets each stratum's interval under PROFILE_HEAP_INTERVAL=auto.
//
// Every allocation is recorded at first. After that an interval is the longer of two. One shares a
// small part of the time among the strata that churn, so those that allocate seldom stay
// exact. The other keeps the number of live samples small, and yet large enough for each stratum
// and for any large part of the heap.
#ifndef RECORDER_HEAP_THINNING_H
#define RECORDER_HEAP_THINNING_H

#include "common/events/heap.h"
#include "recorder/interfaces/target.h"

// Zeroed, it is ready for use.
struct thinning {
    struct stratum {
        // Estimates for all of its allocations, which fade with time.
        float bytes, count, cost_ns;
        uint32_t interval;
        uint64_t held_bytes;
    } strata[STRATUM_COUNT];

    uint64_t held_bytes, allocated_bytes;
    uint64_t reviewed_ns;
    double span_ns;    // the time that the estimates cover
    double balance_ns; // of what recording may cost, less what it has
    uint32_t event_count;
    bool has_begun, is_thin;
};

// What it took to find a sample's stack. The first three are 0 for one that was known.
struct sample_effort {
    size_t depth, new_frames, capture_bytes;
    size_t runtime_depth; // of the frames that the thread has read
};

// A sample that stands for so many bytes and blocks.
void thinning_note_allocation(struct thinning *thinning, uint32_t stratum, uint64_t bytes,
                              uint32_t count, struct sample_effort effort);
void thinning_note_free(struct thinning *thinning, uint32_t stratum, uint64_t bytes,
                        uint32_t count);

void thinning_forget_blocks(struct thinning *thinning);

// Brings the intervals up to date, if that is due.
void thinning_review(struct thinning *thinning, const struct target *target, uint64_t now_ns,
                     size_t live_samples);

#endif
