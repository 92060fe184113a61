// The library counts all that its process has done before as exec and loading. Where that was a
// program which prof-run has recorded from outside, the time is in the log already. The same holds
// the other way round after an exec with a new environment, which cannot say how far the log has
// got.
#include "profile/read/stream.h"

// The recorder may find a program so much later than it has begun.
enum { MOST_FINDING_NS = 1000000000 };

static int compare_starts(const void *left_index, const void *right_index, void *all_images) {
    const struct image *images = all_images;
    return COMPARE(images[*(const uint32_t *)left_index].start_at_ns,
                   images[*(const uint32_t *)right_index].start_at_ns);
}

// Returns, for each image, how much of its loading was recorded from outside.
static uint64_t *find_overlaps(const struct profile *profile) {
    uint64_t *overlaps_ns = allocate(profile->images.count, sizeof *overlaps_ns);
    uint64_t *carried_ns = allocate(profile->images.count, sizeof *carried_ns);
    ARRAY_FOR_EACH(period, &profile->periods)
        if (period->end_reason == LOG_END_EXEC && profile->images.items[period->image].is_outside)
            carried_ns[period->image] = profile->images.items[period->image].cpu_ns;
    index_array order = {0};
    for (uint32_t i = 0; i < profile->images.count; i++)
        ARRAY_PUSH(&order, i);
    if (order.count > 0)
        qsort_r(order.items, order.count, sizeof(uint32_t), compare_starts, profile->images.items);
    struct map latest = {0};
    ARRAY_FOR_EACH(index, &order) {
        const struct image *image = &profile->images.items[*index];
        const struct process *process = &profile->processes.items[image->process];
        uint32_t *last =
            map_slot(&latest, map_pair(process->run, process->pid), text_key(process->host));
        uint64_t earlier_ns = *last == NONE ? 0 : carried_ns[*last];
        if (!image->is_outside)
            overlaps_ns[*index] = lesser(earlier_ns, image->loading_cpu_ns);
        else if (carried_ns[*index] > 0)
            carried_ns[*index] += earlier_ns;
        *last = *index;
    }
    map_deinit(&latest);
    free(order.items);
    free(carried_ns);
    return overlaps_ns;
}

static uint64_t process_key(const struct profile *profile, const struct period *period) {
    const struct process *process =
        &profile->processes.items[profile->images.items[period->image].process];
    return map_pair(process->run, process->pid);
}

// Each period has its process's CPU clock at its end.
static void add_overlaps_with_library(const struct profile *profile, uint64_t *overlaps_ns) {
    struct map last_exec = {0};
    uint32_t *earlier = allocate_indexes(profile->periods.count);
    for (uint32_t i = 0; i < profile->periods.count; i++) {
        const struct period *period = &profile->periods.items[i];
        if (period->end_reason != LOG_END_EXEC || profile->images.items[period->image].is_outside)
            continue;
        uint32_t *last = map_slot(&last_exec, process_key(profile, period), 0);
        earlier[i] = *last;
        *last = i;
    }
    uint64_t *clocks_ns = allocate(profile->images.count, sizeof *clocks_ns);
    ARRAY_FOR_EACH(period, &profile->periods)
        clocks_ns[period->image] = greater(clocks_ns[period->image], period->family.clock_ns);
    ARRAY_FOR_EACH(period, &profile->periods) {
        const struct image *image = &profile->images.items[period->image];
        uint64_t clock_ns = clocks_ns[period->image], *overlap_ns = &overlaps_ns[period->image];
        for (uint32_t i = image->is_outside ? map_get(&last_exec, process_key(profile, period), 0)
                                            : NONE;
             i != NONE; i = earlier[i]) {
            const struct period *other = &profile->periods.items[i];
            if (other->family.clock_ns <= clock_ns &&
                other->span.end_at_ns <= period->span.end_at_ns &&
                excess(period->span.start_at_ns, other->span.end_at_ns) <= MOST_FINDING_NS)
                *overlap_ns = greater(
                    *overlap_ns, excess(other->family.clock_ns, excess(clock_ns, image->cpu_ns)));
        }
    }
    free(clocks_ns);
    free(earlier);
    map_deinit(&last_exec);
}

void overlaps_deduct(struct profile *profile) {
    bool has_outside = false;
    ARRAY_FOR_EACH(image, &profile->images)
        has_outside |= image->is_outside;
    if (!has_outside)
        return;
    uint64_t *overlaps_ns = find_overlaps(profile);
    add_overlaps_with_library(profile, overlaps_ns);
    ARRAY_FOR_EACH(thread, &profile->threads) {
        const struct image *image = &profile->images.items[thread->image];
        if (thread->tid == profile->processes.items[image->process].pid)
            thread->cpu_ns -=
                lesser(excess(thread->cpu_ns, thread->seen_cpu_ns), overlaps_ns[thread->image]);
    }
    for (uint32_t i = 0; i < profile->images.count; i++) {
        struct image *image = &profile->images.items[i];
        image->cpu_ns = excess(image->cpu_ns, overlaps_ns[i]);
        image->loading_cpu_ns = excess(image->loading_cpu_ns, overlaps_ns[i]);
    }
    free(overlaps_ns);
}
