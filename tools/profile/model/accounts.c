#include "profile/model/accounts.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/text.h"

// The clocks of a process and of its threads are read at slightly different moments. A difference
// below this is not worth a stand-in thread, and goes to the first thread.
enum { SMALLEST_STAND_IN_NS = 1000000 };

struct image_sums {
    uint64_t thread_cpu_ns, seen_cpu_ns;
    uint32_t first_thread;
    bool has_entries;
};

static struct image_sums *sum_images(const struct profile *profile) {
    struct image_sums *sums = allocate(profile->images.count, sizeof *sums);
    for (uint32_t i = 0; i < profile->images.count; i++)
        sums[i].first_thread = NONE;
    for (uint32_t i = profile->threads.count; i-- > 0;) {
        const struct thread *thread = &profile->threads.items[i];
        sums[thread->image].thread_cpu_ns += thread->cpu_ns;
        sums[thread->image].seen_cpu_ns += thread->seen_cpu_ns;
        sums[thread->image].has_entries |= thread->weight > 0;
        sums[thread->image].first_thread = i;
    }
    ARRAY_FOR_EACH(site, &profile->heap.sites)
        sums[profile->threads.items[site->thread].image].has_entries = true;
    ARRAY_FOR_EACH(site, &profile->waits.sites)
        sums[profile->threads.items[site->thread].image].has_entries = true;
    return sums;
}

// Makes each image's CPU time equal the sum of its threads'.
static void cover_process_time(struct profile *profile, struct image_sums *sums) {
    for (uint32_t i = 0; i < profile->images.count; i++) {
        struct image *image = &profile->images.items[i];
        uint64_t uncovered_ns = excess(image->cpu_ns, sums[i].thread_cpu_ns);
        image->cpu_ns = sums[i].thread_cpu_ns + uncovered_ns;
        if (uncovered_ns < SMALLEST_STAND_IN_NS && sums[i].first_thread != NONE) {
            profile->threads.items[sums[i].first_thread].cpu_ns += uncovered_ns;
        } else if (uncovered_ns > 0) {
            uint32_t stand_in = ARRAY_PUSH(&profile->threads, {.image = i,
                                                               .name = text_from("[other threads]"),
                                                               .start_at_ns = image->start_at_ns,
                                                               .is_stand_in = true,
                                                               .cpu_ns = uncovered_ns});
            if (sums[i].first_thread == NONE)
                sums[i].first_thread = stand_in;
        }
    }
}

static void find_main_threads(struct profile *profile) {
    ARRAY_FOR_EACH(thread, &profile->threads) {
        thread->is_main =
            !thread->is_stand_in && thread->tid == profile_process_of(profile, thread)->pid;
        struct image *image = &profile->images.items[thread->image];
        if (!thread->is_main || !profile_weighs_time(profile))
            continue;
        thread->loading_ns = lesser(image->loading_cpu_ns, thread->cpu_ns);
        image->loading_cpu_ns -= thread->loading_ns; // a damaged log may have two such threads
    }
}

// An image that execs before its first sample hands its time to the next image of its process.
static void fold_transient_images(struct profile *profile, const struct image_sums *sums) {
    uint32_t *next_of_process = allocate_indexes(profile->processes.count);
    uint32_t *heir = allocate_indexes(profile->images.count);
    for (uint32_t i = profile->images.count; i-- > 0;) {
        struct image *image = &profile->images.items[i];
        uint32_t *next = &next_of_process[image->process];
        image->is_transient = image->ended_by_exec && !sums[i].has_entries && *next != NONE;
        if (image->is_transient)
            heir[i] = sums[*next].first_thread;
        else if (sums[i].first_thread != NONE)
            *next = i;
    }
    ARRAY_FOR_EACH(thread, &profile->threads) {
        if (heir[thread->image] == NONE)
            continue;
        profile->threads.items[heir[thread->image]].cpu_ns += thread->cpu_ns;
        profile->threads.items[heir[thread->image]].loading_ns += thread->loading_ns;
        thread->cpu_ns = thread->loading_ns = 0;
    }
    free(heir);
    free(next_of_process);
}

// Time that only a parent's records show.
static void add_unrecorded_time(struct profile *profile) {
    for (uint32_t i = 0; i < profile->images.count; i++) {
        struct image *image = &profile->images.items[i];
        struct thread stand_in = {
            .image = i, .start_at_ns = image->start_at_ns, .is_stand_in = true};
        if (image->last_moments_ns > 0) {
            stand_in.name = text_from("[last moments]");
            stand_in.stands_for = STANDS_FOR_LAST_MOMENTS;
            image->cpu_ns += stand_in.cpu_ns = image->last_moments_ns;
            ARRAY_PUSH(&profile->threads, stand_in);
        }
        if (image->children_ns >= SMALLEST_STAND_IN_NS) {
            stand_in.name = text_from("[unrecorded children]");
            stand_in.stands_for = STANDS_FOR_CHILDREN;
            image->cpu_ns += stand_in.cpu_ns = image->children_ns;
            ARRAY_PUSH(&profile->threads, stand_in);
        }
    }
}

static uint64_t shortfall_of(const struct thread *thread) {
    return excess(thread->cpu_ns, thread->seen_cpu_ns + thread->loading_ns);
}

static void spread_shortfall(struct profile *profile, const struct image_sums *sums) {
    // A run has at least one process, so this is room enough.
    struct run_sums {
        uint64_t cpu_ns, seen_cpu_ns, shortfall_ns;
    } *runs = allocate(profile->processes.count, sizeof *runs);
    for (uint32_t i = 0; i < profile->images.count; i++) {
        const struct image *image = &profile->images.items[i];
        struct run_sums *run = &runs[profile->processes.items[image->process].run];
        // An unclosed stream's CPU time may be stale: its surplus must not hide others' shortfall.
        bool is_stale = !image->is_complete && sums[i].seen_cpu_ns > image->cpu_ns;
        run->cpu_ns += is_stale ? sums[i].seen_cpu_ns : image->cpu_ns;
        run->seen_cpu_ns += sums[i].seen_cpu_ns;
    }
    ARRAY_FOR_EACH(thread, &profile->threads) {
        struct run_sums *run = &runs[profile_process_of(profile, thread)->run];
        run->shortfall_ns += shortfall_of(thread);
        run->seen_cpu_ns += thread->loading_ns;
    }
    ARRAY_FOR_EACH(thread, &profile->threads) {
        const struct run_sums *run = &runs[profile_process_of(profile, thread)->run];
        double scale = share_of(excess(run->cpu_ns, run->seen_cpu_ns), run->shortfall_ns);
        uint64_t shortfall_ns = shortfall_of(thread);
        thread->not_sampled_ns =
            scale >= 1 ? shortfall_ns : (uint64_t)(scale * (double)shortfall_ns + 0.5);
    }
    free(runs);
}

// Returns "NAME (WHAT)", with a number added from the second owner of the same label in `scope` on.
static const char *unique_label(struct map *labels, uint32_t scope, uint32_t owner,
                                const char *name, const char *what) {
    const char *label = text_format("%s (%s)", name, what);
    uint32_t number = map_get(labels, map_pair(scope, owner), text_key(label));
    if (number == NONE) {
        uint32_t *owner_count = map_slot(labels, map_pair(scope, NONE), text_key(label));
        number = *owner_count = *owner_count == NONE ? 1 : *owner_count + 1;
        *map_slot(labels, map_pair(scope, owner), text_key(label)) = number;
    }
    return number == 1 ? label : text_format("%s (%s #%" PRIu32 ")", name, what, number);
}

static void give_labels(struct profile *profile) {
    bool has_many_hosts = false;
    ARRAY_FOR_EACH(process, &profile->processes)
        has_many_hosts |= process->host != profile->processes.items[0].host;
    struct map labels = {0};
    ARRAY_FOR_EACH(image, &profile->images) {
        const struct process *process = &profile->processes.items[image->process];
        const char *what =
            text_format("pid %" PRIu32 "%s%s", process->pid, has_many_hosts ? " on " : "",
                        has_many_hosts ? process->host : "");
        if (process->has_rank)
            what = text_format("rank %" PRIu32 ", %s", process->rank, what);
        image->label = unique_label(&labels, NONE, image->process, image->name, what);
    }
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        struct thread *thread = &profile->threads.items[i];
        thread->label = thread->is_stand_in
                            ? thread->name
                            : unique_label(&labels, thread->image, i, thread->name,
                                           text_format("tid %" PRIu32, thread->tid));
    }
    map_deinit(&labels);
}

void accounts_close(struct profile *profile) {
    struct image_sums *sums = sum_images(profile);
    cover_process_time(profile, sums);
    find_main_threads(profile);
    fold_transient_images(profile, sums);
    add_unrecorded_time(profile);
    if (profile_weighs_time(profile))
        spread_shortfall(profile, sums);
    free(sums);
    ARRAY_FOR_EACH(thread, &profile->threads) {
        const struct image *image = profile_image_of(profile, thread);
        if (!thread->name[0])
            thread->name = image->name;
        if (thread->end_at_ns == 0)
            thread->end_at_ns = thread->is_stand_in
                                    ? image->end_at_ns
                                    : profile->periods.items[thread->last_period].span.end_at_ns;
        profile->unfiltered_weight += thread->weight + thread->loading_ns + thread->not_sampled_ns;
    }
    give_labels(profile);
}

static void add_entry(struct profile *profile, struct entry entry, uint64_t at_ns,
                      bool with_sample) {
    if (entry.weight == 0)
        return;
    entry.stack = NONE;
    uint32_t index = ARRAY_PUSH(&profile->entries, entry);
    if (with_sample)
        ARRAY_PUSH(&profile->samples, {.at_ns = at_ns, .weight = entry.weight, .entry = index});
}

void accounts_add_entries(struct profile *profile, const struct time_span *range,
                          bool with_samples) {
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct thread *thread = &profile->threads.items[i];
        // A run's time counts from the end of its first program's loading.
        uint64_t loaded_at_ns = greater(thread->start_at_ns, thread->loading_ns);
        if (!range || (loaded_at_ns > range->start_at_ns && loaded_at_ns <= range->end_at_ns))
            add_entry(
                profile,
                (struct entry){.thread = i, .kind = ENTRY_LOADING, .weight = thread->loading_ns},
                loaded_at_ns, with_samples);
        if (range) // nobody knows when the rest was spent
            continue;
        struct entry in_kernel = {
            .thread = i,
            .kind = ENTRY_NOT_SAMPLED,
            .state = LOG_STATE_KERNEL,
            .weight =
                lesser(thread->not_sampled_ns, thread->condition_ns[LOG_CONDITION_KERNEL_HIDDEN])};
        struct entry rest = {.thread = i,
                             .kind = ENTRY_NOT_SAMPLED,
                             .weight = thread->not_sampled_ns - in_kernel.weight};
        add_entry(profile, in_kernel, thread->end_at_ns, with_samples);
        add_entry(profile, rest, thread->end_at_ns, with_samples);
    }
}
