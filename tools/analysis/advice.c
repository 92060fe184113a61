#include "analysis/advice.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum { FEW_SAMPLES = 100, MOST_WARNINGS = 5 };

static bool explain_unmatched_threads(const struct profile *profile, struct quality *quality) {
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (!thread->is_stand_in)
            return false;
    ARRAY_FOR_EACH(setting, &profile->settings) {
        if (strcmp(setting->name, "threads") != 0 || !setting->value[0])
            continue;
        NOTE(quality,
             "No thread matched PROFILE_THREADS=%s. It goes by the names that ps -T shows.",
             setting->value);
        return true;
    }
    return false;
}

static void explain_few_samples(const struct profile *profile, struct quality *quality) {
    if (explain_unmatched_threads(profile, quality))
        return;
    if (quality->sampled.count >= FEW_SAMPLES || profile->mode == LOG_MODE_WALL ||
        !profile_weighs_time(profile))
        return;
    uint64_t elapsed_ns = profile->recorded_ns;
    bool mostly_waited = quality->cpu_ns < elapsed_ns / 4 && elapsed_ns > 100000000;
    const char *remedy = "Give it more work, or raise PROFILE_HZ.";
    if (mostly_waited)
        remedy = text_format("It mostly waited%s: PROFILE_MODE=wall shows where.",
                             quality->is_crowded ? ", at least in part for a CPU" : "");
    if (quality->sampled.count == 0)
        NOTE(quality, "No sample was taken in %s of CPU time. %s", text_duration(quality->cpu_ns),
             remedy);
    else
        NOTE(quality, "Only %s, so the shares are rough. %s",
             text_counted(quality->sampled.count, "sample", "samples"), remedy);
}

static void explain_mixed_modes(const struct profile *profile, struct quality *quality) {
    uint64_t wall_ns = 0;
    ARRAY_FOR_EACH(entry, &profile->entries)
        if (profile->setups.items[entry->setup].mode == LOG_MODE_WALL)
            wall_ns += entry->weight;
    if (profile->is_mixed)
        NOTE(quality,
             "This adds %s of CPU time to %s of wall-clock time, in which waits count too. "
             "--mode=cpu or --mode=wall shows one of them.",
             text_duration(profile->weight - wall_ns), text_duration(wall_ns));
}

static void explain_missing_labels(const struct profile *profile, struct quality *quality) {
    if (quality->labels_only.count == 0 || quality->labels_only.count < quality->sampled.count)
        return;
    ARRAY_FOR_EACH(function, &profile->functions)
        if (function_is_pushed(function))
            return;
    NOTE(quality, "No sample has a label. PROFILE_STACKS=combined shows the program's functions.");
}

static void explain_unrecorded_children(const struct profile *profile, struct quality *quality) {
    static const double LEAST_SHARE = 0.02;
    uint64_t total_ns = 0, killed_count = 0;
    const struct thread *most = NULL;
    ARRAY_FOR_EACH(thread, &profile->threads) {
        if (!thread->is_selected || thread->stands_for != STANDS_FOR_CHILDREN)
            continue;
        total_ns += thread->cpu_ns;
        killed_count += profile_image_of(profile, thread)->killed_child_count;
        most = most && most->cpu_ns >= thread->cpu_ns ? most : thread;
    }
    if (!most || (killed_count == 0 && share_of(total_ns, quality->cpu_ns) < LEAST_SHARE))
        return;
    NOTE(quality,
         "%s of CPU time was in child processes that left no record, most of all under %s. %s",
         text_duration(total_ns), profile_image_of(profile, most)->label,
         killed_count
             ? text_format("%s killed by a signal before writing one.",
                           text_counted(killed_count, "was", "were"))
             : "Such a child is static or lacks LD_PRELOAD, was made by vfork or clone, could not "
               "start a thread, or restricted itself by inline system calls as it started.");
}

static void explain_long_loading(const struct profile *profile, struct quality *quality) {
    enum { LONG_NS = 50000000, LEAST_PARTS = 10 };
    const struct thread *longest = NULL;
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (thread->is_selected && (!longest || thread->loading_ns > longest->loading_ns))
            longest = thread;
    if (longest && lesser(longest->loading_ns, quality->loading_ns) >=
                       greater(LONG_NS, quality->cpu_ns / LEAST_PARTS))
        NOTE(quality,
             "%s of [exec and loader] is in %s. If that process ran an unprofiled program before "
             "it called exec, this includes that program's time. LD_DEBUG=statistics shows the "
             "loader's part.",
             text_duration(longest->loading_ns), profile_image_of(profile, longest)->label);
}

static void explain_losses(const struct profile *profile, struct quality *quality) {
    if (quality->lost.count > 0 && !profile_weighs_locks(profile))
        NOTE(quality,
             "%s (%s) found no room in the buffers and count as [lost]: the profiler's own thread "
             "fell behind. Lower %sPROFILE_STACK_LIMIT, or leave it some CPU.",
             text_counted(quality->lost.count, "sample", "samples"),
             profile_amount(profile, quality->lost.weight),
             profile_weighs_time(profile) ? "PROFILE_HZ or " : "");
    if (quality->lost_markers > 0)
        NOTE(quality,
             "%s found no room and %s lost: they came faster than the profiler could write them. "
             "Set fewer markers, or leave out their stacks.",
             text_counted(quality->lost_markers, "marker", "markers"),
             quality->lost_markers == 1 ? "was" : "were");
}

void advice_add_notes(const struct profile *profile, struct quality *quality) {
    for (uint32_t i = 0; i < profile->warnings.count && i < MOST_WARNINGS; i++)
        NOTE(quality, "%s.", profile->warnings.items[i]);
    if (profile->warnings.count > MOST_WARNINGS)
        NOTE(quality, "--format=info lists %" PRIu32 " more warnings.",
             profile->warnings.count - MOST_WARNINGS);
    for (uint32_t i = 0; i < profile->notices.count && i < MOST_WARNINGS; i++)
        NOTE(quality, "While recording: %s", profile->notices.items[i].text);
    explain_mixed_modes(profile, quality);
    explain_few_samples(profile, quality);
    explain_missing_labels(profile, quality);
    if (!profile_weighs_heap(profile) && !profile_weighs_locks(profile))
        advice_add_clock_notes(profile, quality);
    explain_unrecorded_children(profile, quality);
    advice_add_lock_notes(profile, quality);
    advice_add_heap_notes(profile, quality);
    explain_long_loading(profile, quality);
    explain_losses(profile, quality);
    advice_add_stack_notes(profile, quality);
}
