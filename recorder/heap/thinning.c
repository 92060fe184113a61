#include "recorder/heap/thinning.h"

#include <math.h>
#include <sys/param.h>

// What recording costs, on the program's threads and on the recorder's together.
enum {
    SAMPLE_NS = 500,
    NEW_STACK_NS = 1000,
    FRAME_NS = 200,
    NEW_FRAME_NS = 16000, // its unwind rule must be found
    CAPTURE_NS = 3000,
    CAPTURE_BYTES_PER_NS = 2,
    RUNTIME_READ_NS = 2000,
    RUNTIME_FRAME_NS = 300,
};

// It may cost this share of the time, and this much before any thinning or after a quiet spell.
#define SHARE_OF_TIME 0.012
#define ALLOWANCE_NS 20e6

// How long it takes the estimates to fade, and the balance to be spent or made up.
#define MEMORY_NS 250e6

#define REVIEW_INTERVAL_NS (20 * MILLISECOND_NS)

enum {
    EVENTS_PER_REVIEW = 2048,
    MOST_THINNING = 32 * 1024,

    // No sample stands for more than this fraction of all that has been allocated.
    FEWEST_SAMPLES_OF_ALL = 128,

    // Whatever else costs, strata may take so many samples in MEMORY_NS, each by what it holds.
    SAMPLES_FOR_HOLDERS = 4000,

    // A part of a tenth of the heap then has a standard error of about 3%.
    SAMPLES_OF_HEAP = 10000,
    SAMPLES_OF_STRATUM = 256,
    FEWEST_SAMPLES_OF_STRATUM = 8,

    // Up to here no live block is left out. From twice that on, small strata make do with less.
    EXACT_LIVE_SAMPLES = 32 * 1024,
};

static void charge(struct thinning *thinning, struct stratum *stratum, uint32_t count,
                   uint64_t cost_ns) {
    stratum->cost_ns += (float)count * (float)cost_ns;
    thinning->balance_ns -= (double)cost_ns;
    thinning->event_count++;
}

// A sample that lasts is worth its cost, so the plain cost is charged at its free.
void thinning_note_allocation(struct thinning *thinning, uint32_t number, uint64_t bytes,
                              uint32_t count, struct sample_effort effort) {
    struct stratum *stratum = &thinning->strata[number];
    stratum->bytes += (float)bytes;
    stratum->count += (float)count;
    stratum->held_bytes += bytes;
    thinning->held_bytes += bytes;
    thinning->allocated_bytes += bytes;
    uint64_t cost_ns = effort.depth ? NEW_STACK_NS + effort.depth * FRAME_NS : 0;
    if (effort.capture_bytes)
        cost_ns += CAPTURE_NS + effort.capture_bytes / CAPTURE_BYTES_PER_NS;
    if (effort.runtime_depth)
        cost_ns += RUNTIME_READ_NS + effort.runtime_depth * RUNTIME_FRAME_NS;
    charge(thinning, stratum, count, cost_ns);
    // More samples would not meet as many more frames, so these count only against the balance.
    thinning->balance_ns -= (double)effort.new_frames * NEW_FRAME_NS;
}

void thinning_note_free(struct thinning *thinning, uint32_t number, uint64_t bytes,
                        uint32_t count) {
    struct stratum *stratum = &thinning->strata[number];
    stratum->held_bytes -= bytes;
    thinning->held_bytes -= bytes;
    charge(thinning, stratum, count, SAMPLE_NS);
}

void thinning_forget_blocks(struct thinning *thinning) {
    for (size_t i = 0; i < STRATUM_COUNT; i++)
        thinning->strata[i].held_bytes = 0;
    thinning->held_bytes = 0;
}

// Blocks that last decide most figures, so their strata get a larger share than those that churn.
static double claim_of(const struct stratum *stratum) {
    enum { MOST_CLAIM = 16, LIVES_IN_MEMORY = 16 };
    if (stratum->bytes <= 0)
        return 1;
    double lasting = (double)stratum->held_bytes * LIVES_IN_MEMORY / stratum->bytes;
    return 1 + (MOST_CLAIM - 1) * fmin(lasting, 1);
}

// The most that a stratum may cost for each unit of its claim, if all together cost `budget_ns`.
static double fair_share(const struct thinning *thinning, double budget_ns) {
    for (double share_ns = 0;;) {
        double left_ns = budget_ns, claims = 0;
        for (const struct stratum *one = thinning->strata; one < thinning->strata + STRATUM_COUNT;
             one++)
            if (one->cost_ns > 0 && one->cost_ns > share_ns * claim_of(one))
                claims += claim_of(one);
            else
                left_ns -= one->cost_ns;
        if (claims == 0)
            return INFINITY;
        if (left_ns / claims <= share_ns * 1.05)
            return share_ns;
        share_ns = left_ns / claims;
    }
}

static double interval_for_cost(const struct stratum *stratum, double share_ns) {
    double excess = stratum->cost_ns / (share_ns * claim_of(stratum));
    return excess > 1 && stratum->count > 0
               ? (stratum->bytes / stratum->count + 1) * fmin(excess, MOST_THINNING)
               : 0;
}

static double longest_interval(const struct thinning *thinning, const struct stratum *stratum) {
    double longest = (double)thinning->allocated_bytes / FEWEST_SAMPLES_OF_ALL;
    if (stratum->held_bytes == 0)
        return longest;
    double turnover = fmax(stratum->bytes / (double)stratum->held_bytes, 1);
    return fmin(longest, (double)thinning->held_bytes / SAMPLES_FOR_HOLDERS * turnover);
}

static double samples_of_stratum(size_t live_samples) {
    double excess = fmax((double)live_samples / EXACT_LIVE_SAMPLES - 2, 0);
    return fmax(SAMPLES_OF_STRATUM * exp2(-2 * excess), FEWEST_SAMPLES_OF_STRATUM);
}

static bool is_review_due(const struct thinning *thinning, uint64_t now_ns, size_t live_samples) {
    if (!thinning->has_begun)
        return thinning->balance_ns < -ALLOWANCE_NS || live_samples > EXACT_LIVE_SAMPLES;
    return thinning->event_count >= EVENTS_PER_REVIEW ||
           (now_ns >= thinning->reviewed_ns + REVIEW_INTERVAL_NS &&
            (thinning->event_count > 0 || thinning->is_thin));
}

void thinning_review(struct thinning *thinning, const struct target *target, uint64_t now_ns,
                     size_t live_samples) {
    if (thinning->reviewed_ns == 0)
        thinning->reviewed_ns = now_ns;
    if (!is_review_due(thinning, now_ns, live_samples))
        return;
    if (!thinning->has_begun) // a part of the allowance again, so that thinning begins gently
        thinning->balance_ns = ALLOWANCE_NS / 4;
    thinning->has_begun = true;
    double elapsed_ns = (double)(now_ns - MIN(now_ns, thinning->reviewed_ns));
    thinning->reviewed_ns = MAX(now_ns, thinning->reviewed_ns);
    thinning->event_count = 0;
    thinning->span_ns = fmin(thinning->span_ns + elapsed_ns, MEMORY_NS);
    thinning->balance_ns += elapsed_ns * SHARE_OF_TIME;
    thinning->balance_ns = fmax(fmin(thinning->balance_ns, ALLOWANCE_NS), -ALLOWANCE_NS);
    double share_of_time =
        fmax(SHARE_OF_TIME + thinning->balance_ns / MEMORY_NS, SHARE_OF_TIME / 4);
    double share_ns = fair_share(thinning, share_of_time * fmax(thinning->span_ns, 1e6));
    double samples = samples_of_stratum(live_samples);
    double fading = exp(-elapsed_ns / MEMORY_NS);

    thinning->is_thin = false;
    for (uint32_t number = 0; number < STRATUM_COUNT; number++) {
        struct stratum *stratum = &thinning->strata[number];
        double bytes =
            fmin(interval_for_cost(stratum, share_ns), longest_interval(thinning, stratum));
        if (live_samples > EXACT_LIVE_SAMPLES)
            bytes = fmax(bytes, fmin((double)thinning->held_bytes / SAMPLES_OF_HEAP,
                                     (double)stratum->held_bytes / samples));
        uint32_t interval = (uint32_t)fmin(bytes, MOST_HEAP_INTERVAL);
        if (interval != stratum->interval)
            target->set_heap_interval(target->context, number, stratum->interval = interval);
        thinning->is_thin |= interval > 0;
        stratum->cost_ns *= (float)fading;
        if (stratum->count > 1) { // so that its mean size stays known
            stratum->bytes *= (float)fmax(fading, 1 / stratum->count);
            stratum->count *= (float)fmax(fading, 1 / stratum->count);
        }
    }
}
