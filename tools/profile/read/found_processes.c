// Fits the processes that prof-run's recorder has found from outside into their families.
//
// An exec between the library and that recorder cannot always pass on the process's key, which
// leaves two processes with one pid. And a parent can be found after its child has begun.
#include "profile/read/stream.h"

// The recorder may find a program so much later than it has begun.
enum { MOST_FINDING_NS = 1000000000 };
enum { MOST_LATE_ANCESTORS = 64 };

static uint32_t *slot_of(struct map *map, const struct process *relative, uint32_t pid) {
    return map_slot(map, map_pair(relative->run, pid), text_key(relative->host));
}

// An estimate of the start may lie before the start of the process's previous program.
static uint64_t seen_at_ns(const struct image *image) {
    return greater(image->start_at_ns, image->found_at_ns);
}

static int compare_sightings(const void *left_index, const void *right_index, void *all_images) {
    const struct image *images = all_images;
    return COMPARE(seen_at_ns(&images[*(const uint32_t *)left_index]),
                   seen_at_ns(&images[*(const uint32_t *)right_index]));
}

index_array images_in_order(const struct profile *profile) {
    index_array order = {0};
    for (uint32_t i = 0; i < profile->images.count; i++)
        ARRAY_PUSH(&order, i);
    if (order.count > 0)
        qsort_r(order.items, order.count, sizeof(uint32_t), compare_sightings,
                profile->images.items);
    return order;
}

// Returns, for each process, the earlier one that it continues, or NONE. That continues none.
static uint32_t *find_origins(const struct profile *profile, const index_array *order) {
    uint32_t *origins = allocate_indexes(profile->processes.count);
    bool *is_met = allocate(profile->processes.count, sizeof *is_met);
    uint64_t *found_by_ns = allocate(profile->images.count, sizeof *found_by_ns); // its successor
    ARRAY_FOR_EACH(period, &profile->periods)
        if (period->end_reason == LOG_END_EXEC)
            found_by_ns[period->image] = period->span.end_at_ns + MOST_FINDING_NS;
    struct map latest = {0};
    ARRAY_FOR_EACH(index, order) {
        const struct image *image = &profile->images.items[*index];
        const struct process *process = &profile->processes.items[image->process];
        uint32_t *last = slot_of(&latest, process, process->pid);
        const struct image *earlier = *last == NONE ? NULL : &profile->images.items[*last];
        if (!is_met[image->process] && earlier && earlier->is_outside != image->is_outside &&
            image->start_at_ns < found_by_ns[*last])
            origins[image->process] =
                origins[earlier->process] == NONE ? earlier->process : origins[earlier->process];
        is_met[image->process] = true;
        *last = *index;
    }
    map_deinit(&latest);
    free(found_by_ns);
    free(is_met);
    return origins;
}

static void rejoin(struct reader *reader, const index_array *order) {
    struct profile *profile = reader->profile;
    struct process *processes = profile->processes.items;
    uint32_t count = profile->processes.count, kept = 0;
    uint32_t *origins = find_origins(profile, order), *places = allocate_indexes(count);
    for (uint32_t i = 0; i < count; i++)
        if (origins[i] != NONE && !processes[origins[i]].has_rank) {
            processes[origins[i]].has_rank = processes[i].has_rank;
            processes[origins[i]].rank = processes[i].rank;
        }
    for (uint32_t i = 0; i < count; i++)
        if (origins[i] == NONE)
            processes[places[i] = kept++] = processes[i];
    for (uint32_t i = 0; i < count; i++)
        if (origins[i] != NONE)
            places[i] = places[origins[i]];
    profile->processes.count = kept;
    ARRAY_FOR_EACH(image, &profile->images)
        image->process = places[image->process];
    ARRAY_FOR_EACH(end, &reader->reapings)
        end->reaper = end->reaper == NONE ? NONE : places[end->reaper];
    free(places);
    free(origins);
}

// `firsts` has the first image of each pid's latest process, as far as it may have been found late.
static void backdate_ancestors(struct profile *profile, struct map *firsts, struct image *child) {
    for (int i = 0; i < MOST_LATE_ANCESTORS; i++) {
        const struct process *process = &profile->processes.items[child->process];
        uint32_t index = *slot_of(firsts, process, process->parent_pid);
        struct image *parent = index == NONE ? NULL : &profile->images.items[index];
        if (!parent || !parent->is_outside || parent->start_at_ns < child->start_at_ns)
            return;
        parent->start_at_ns = excess(child->start_at_ns, 1);
        child = parent;
    }
}

static void backdate_parents(struct profile *profile, const index_array *order) {
    struct image *images = profile->images.items;
    uint64_t *logged_starts_ns = allocate(profile->images.count, sizeof *logged_starts_ns);
    for (uint32_t i = 0; i < profile->images.count; i++)
        logged_starts_ns[i] = images[i].start_at_ns;
    bool *is_met = allocate(profile->processes.count, sizeof *is_met);
    struct map firsts = {0};
    const uint32_t *ahead = order->items, *end = order->items + order->count;
    ARRAY_FOR_EACH(index, order) {
        for (; ahead < end && logged_starts_ns[*ahead] < logged_starts_ns[*index] + MOST_FINDING_NS;
             ahead++) {
            const struct process *process = &profile->processes.items[images[*ahead].process];
            if (!is_met[images[*ahead].process])
                *slot_of(&firsts, process, process->pid) = *ahead;
            is_met[images[*ahead].process] = true;
        }
        backdate_ancestors(profile, &firsts, &images[*index]);
    }
    ARRAY_FOR_EACH(period, &profile->periods)
        if (period->span.start_at_ns == logged_starts_ns[period->image])
            period->span.start_at_ns = images[period->image].start_at_ns;
    map_deinit(&firsts);
    free(is_met);
    free(logged_starts_ns);
}

void found_processes_fit(struct reader *reader) {
    index_array order = images_in_order(reader->profile);
    rejoin(reader, &order);
    backdate_parents(reader->profile, &order);
    free(order.items);
}
