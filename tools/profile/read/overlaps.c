// The library counts all that its process has done before, and its own thread's part of that as
// exec and loading. Where that was a program which prof-run has recorded from outside, the time is
// in the log already. The same holds the other way round after an exec with a new environment,
// which cannot say how far the log has got.
#include "profile/read/stream.h"

// Returns, for each image, how much of its time was recorded from outside.
static uint64_t *find_overlaps(const struct profile *profile) {
    uint64_t *overlaps_ns = allocate(profile->images.count, sizeof *overlaps_ns);
    uint64_t *carried_ns = allocate(profile->images.count, sizeof *carried_ns);
    ARRAY_FOR_EACH(period, &profile->periods)
        if (period->end_reason == LOG_END_EXEC && profile->images.items[period->image].is_outside)
            carried_ns[period->image] = profile->images.items[period->image].cpu_ns;
    index_array order = images_in_order(profile);
    uint32_t *latest = allocate_indexes(profile->processes.count);
    ARRAY_FOR_EACH(index, &order) {
        const struct image *image = &profile->images.items[*index];
        uint32_t *last = &latest[image->process];
        uint64_t earlier_ns = *last == NONE ? 0 : carried_ns[*last];
        if (!image->is_outside) // one without loading was not recorded from its start
            overlaps_ns[*index] = image->loading_cpu_ns > 0 ? earlier_ns : 0;
        else if (carried_ns[*index] > 0)
            carried_ns[*index] += earlier_ns;
        *last = *index;
    }
    free(latest);
    free(order.items);
    free(carried_ns);
    return overlaps_ns;
}

// Each period has its process's clocks at its end. What its children overlap is taken out at once.
static void add_overlaps_with_library(struct profile *profile, uint64_t *overlaps_ns) {
    uint32_t *last_exec = allocate_indexes(profile->processes.count);
    uint32_t *earlier = allocate_indexes(profile->periods.count);
    for (uint32_t i = 0; i < profile->periods.count; i++) {
        const struct period *period = &profile->periods.items[i];
        if (period->end_reason != LOG_END_EXEC || profile->images.items[period->image].is_outside)
            continue;
        uint32_t *last = &last_exec[profile->images.items[period->image].process];
        earlier[i] = *last;
        *last = i;
    }
    uint64_t *clocks_ns = allocate(profile->images.count, sizeof *clocks_ns);
    ARRAY_FOR_EACH(period, &profile->periods)
        clocks_ns[period->image] = greater(clocks_ns[period->image], period->family.clock_ns);
    ARRAY_FOR_EACH(period, &profile->periods) {
        const struct image *image = &profile->images.items[period->image];
        uint64_t clock_ns = clocks_ns[period->image], *overlap_ns = &overlaps_ns[period->image];
        for (uint32_t i = image->is_outside ? last_exec[image->process] : NONE; i != NONE;
             i = earlier[i]) {
            const struct period *other = &profile->periods.items[i];
            if (other->family.clock_ns > clock_ns || other->span.end_at_ns > period->span.end_at_ns)
                continue;
            *overlap_ns = greater(*overlap_ns,
                                  excess(other->family.clock_ns, excess(clock_ns, image->cpu_ns)));
            struct family_time *time = &period->family;
            time->counted_ns =
                lesser(time->counted_ns, excess(time->children_ns, other->family.children_ns));
        }
    }
    free(clocks_ns);
    free(earlier);
    free(last_exec);
}

void overlaps_deduct(struct profile *profile) {
    uint64_t *overlaps_ns = find_overlaps(profile);
    add_overlaps_with_library(profile, overlaps_ns);
    ARRAY_FOR_EACH(thread, &profile->threads) {
        const struct image *image = &profile->images.items[thread->image];
        uint64_t most_ns = excess(thread->cpu_ns, thread->seen_cpu_ns);
        if (!image->is_outside)
            most_ns = lesser(most_ns, image->loading_cpu_ns);
        if (thread->tid == profile->processes.items[image->process].pid)
            thread->cpu_ns -= lesser(most_ns, overlaps_ns[thread->image]);
    }
    for (uint32_t i = 0; i < profile->images.count; i++) {
        struct image *image = &profile->images.items[i];
        image->cpu_ns = excess(image->cpu_ns, overlaps_ns[i]);
        image->loading_cpu_ns = excess(image->loading_cpu_ns, overlaps_ns[i]);
    }
    free(overlaps_ns);
}
