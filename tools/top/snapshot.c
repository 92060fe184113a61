#include "top/snapshot.h"

#include "profile/model/assemble.h"
#include "top/excerpt.h"

struct gatherer {
    struct snapshot *snapshot;
    struct excerpt excerpt;
    struct map entries; // the feed's -> the snapshot's
};

// Adds the part of a stretch of time that lies in the snapshot.
static void add_time(struct gatherer *self, uint32_t source_entry, struct time_span time,
                     uint64_t sample_count) {
    struct snapshot *snapshot = self->snapshot;
    uint64_t weight = shared_ns(time, snapshot->span);
    if (weight == 0)
        return;
    uint32_t *index = map_slot(&self->entries, source_entry, 0);
    if (*index == NONE) {
        struct entry entry = snapshot->source->entries.items[source_entry];
        entry.count = entry.weight = 0;
        entry.stack = excerpt_add_stack(&self->excerpt, entry.stack);
        *index = ARRAY_PUSH(&snapshot->profile.entries, entry);
    }
    struct entry *entry = &snapshot->profile.entries.items[*index];
    entry->weight += weight;
    entry->count += entry->kind == ENTRY_SAMPLED ? sample_count : 0;
}

// A waiting thread is logged only now and then, but at once when it moves. So a wait that is the
// last news of a living thread still goes on.
static bool goes_on(const struct profile *source, const struct sample *last) {
    const struct entry *entry = &source->entries.items[last->entry];
    const struct thread *thread = &source->threads.items[entry->thread];
    return entry->state == LOG_STATE_WAITING && thread->end_at_ns == 0 &&
           !source->periods.items[thread->last_period].is_complete;
}

static void gather_samples(struct gatherer *self, struct profile *source, uint64_t kept_from_ns,
                           bool is_live) {
    uint32_t *last_of_thread = allocate_indexes(source->threads.count);
    for (uint32_t i = 0; i < source->samples.count; i++) {
        const struct sample *sample = &source->samples.items[i];
        add_time(self, sample->entry,
                 (struct time_span){excess(sample->at_ns, sample->weight), sample->at_ns}, 1);
        uint32_t *last = &last_of_thread[source->entries.items[sample->entry].thread];
        if (*last == NONE || source->samples.items[*last].at_ns <= sample->at_ns)
            *last = i;
    }
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < source->samples.count; i++) {
        struct sample sample = source->samples.items[i];
        bool is_open = last_of_thread[source->entries.items[sample.entry].thread] == i &&
                       goes_on(source, &sample);
        if (is_open && is_live)
            add_time(self, sample.entry, (struct time_span){sample.at_ns, UINT64_MAX}, 0);
        if (is_open || sample.at_ns > kept_from_ns)
            source->samples.items[kept_count++] = sample;
    }
    source->samples.count = kept_count;
    free(last_of_thread);
}

static void add_without_stack(struct profile *profile, enum entry_kind kind, uint64_t weight) {
    if (weight > 0)
        ARRAY_PUSH(&profile->entries,
                   {.thread = NONE, .stack = NONE, .kind = (uint8_t)kind, .weight = weight});
}

static void sum_up(struct snapshot *snapshot) {
    ARRAY_FOR_EACH(entry, &snapshot->profile.entries) {
        snapshot->profile.weight += entry->weight;
        snapshot->sample_count += entry->count;
        *(entry_is_on_cpu(entry) ? &snapshot->cpu_ns : &snapshot->waiting_ns) += entry->weight;
        snapshot->lost_ns += entry->kind == ENTRY_LOST ? entry->weight : 0;
        uint32_t own = profile_self_stack(&snapshot->profile, entry->stack);
        if (profile_leaf_function(&snapshot->profile, own)->kind == FUNCTION_UNNAMED)
            snapshot->unnamed_ns += entry->weight;
        snapshot->truncated_ns += entry->walk_end != LOG_WALK_WHOLE ? entry->weight : 0;
        snapshot->has_gap |= entry->walk_end == WALK_END_LOG_DAMAGED;
    }
}

void snapshot_init(struct snapshot *snapshot, struct feed *feed, const struct journal *journal,
                   struct time_span span, bool is_live) {
    struct profile *profile = &snapshot->profile;
    *snapshot = (struct snapshot){
        .source = &feed->profile, .span = span, .has_gap = journal_has_gap(journal, span)};
    if (!journal_lacks_time(journal)) {
        snapshot->children_ns = journal_children_ns(journal, span);
        snapshot->not_sampled_ns = journal_not_sampled_ns(journal, span) + snapshot->children_ns;
    }
    struct gatherer gatherer = {.snapshot = snapshot, .excerpt.feed = feed};
    gather_samples(&gatherer, &feed->profile, excess(journal->newest_at_ns, journal->kept_ns),
                   is_live);
    add_without_stack(profile, ENTRY_NOT_SAMPLED, snapshot->not_sampled_ns);
    add_without_stack(profile, ENTRY_LOADING, journal_loading_ns(journal, span));
    excerpt_name(&gatherer.excerpt);
    profile->metric = metric_of_time();
    profile->modules = feed->profile.modules;
    profile->setups = feed->profile.setups;
    assemble_profile(&gatherer.excerpt.recording, (struct assembly_options){0}, profile);
    sum_up(snapshot);
    excerpt_deinit(&gatherer.excerpt);
    map_deinit(&gatherer.entries);
}

void snapshot_deinit(struct snapshot *snapshot) {
    snapshot->profile.modules.items = NULL; // these two are borrowed
    snapshot->profile.setups.items = NULL;
    profile_deinit(&snapshot->profile);
    *snapshot = (struct snapshot){0};
}
