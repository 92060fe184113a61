// The records in which parents speak of their children, and what those show to be missing.
//
// The kernel tells a parent all the CPU time of a child that it waits for, with that of the child's
// own children. Whatever the logs do not hold of that was spent after the child's last write, or in
// a child that never wrote. Where it is unclear whose a process was, less is counted, never more.
#include <sys/wait.h>

#include "profile/read/stream.h"

// A recorder outside a process may notice its end this much later than its parent does.
enum { MOST_OUTSIDE_DELAY_NS = 1000000000 };

// Less than this after such a recorder's last look is taken for teardown.
enum { LEAST_LAST_MOMENTS_NS = 1000000 };

void read_children_time(struct stream *stream, struct fields *fields) {
    struct family_time time;
    time.read_at_ns = field_ns(fields);
    time.clock_ns = field_ns(fields);
    time.children_ns = field_ns(fields);
    time.counted_ns = field_ns(fields);
    if (!fields->is_damaged)
        stream_period(stream)->family = time;
}

void read_child_end(struct stream *stream, struct fields *fields) {
    struct reaping end = {.reaper = NONE};
    end.seen_at_ns = field_ns(fields);
    end.pid = field_id(fields);
    end.status = (int)(field_number(fields) & 0xffff);
    end.cpu_ns = field_ns(fields);
    end.is_counted = field_number(fields) & LOG_CHILD_COUNTED;
    if (fields->is_damaged)
        return;
    if (stream->id != 0)
        end.reaper = stream_image(stream)->process;
    end.run = map_get(&stream->reader->run_index, stream->run_id, 0);
    if (end.run != NONE)
        ARRAY_PUSH(&stream->reader->reapings, end);
}

// A process, over all its streams.
struct member {
    uint32_t last_period, parent;
    uint64_t start_at_ns, end_at_ns;
    struct family_time time; // the last, but with the sum of what is counted
    const struct reaping *end;
    uint64_t known_ns;        // of the children that the logs hold
    uint64_t reaped_ns;       // the part of that for which it has listed them
    uint64_t unrecorded_ns;   // of those that they do not, as far as it has listed them
    uint32_t killed_count;    // among the latter
    uint32_t unsettled_count; // of its children
    bool is_first_of_run, is_stray;
    bool has_namesake; // the same pid in another run, as after an exec that has begun one
};

struct family {
    struct profile *profile;
    struct member *members; // one for each process
    index_array by_start;
};

static int compare_starts(const void *left_index, const void *right_index, void *all_members) {
    const struct member *members = all_members;
    uint32_t left = *(const uint32_t *)left_index, right = *(const uint32_t *)right_index;
    int order = COMPARE(members[left].start_at_ns, members[right].start_at_ns);
    return order ? order : COMPARE(left, right);
}

static int compare_reapings(const void *left_end, const void *right_end) {
    const struct reaping *left = left_end, *right = right_end;
    return COMPARE(left->seen_at_ns, right->seen_at_ns);
}

static void gather(struct family *family) {
    const struct profile *profile = family->profile;
    for (uint32_t i = 0; i < profile->processes.count; i++)
        family->members[i] = (struct member){NONE, NONE, .start_at_ns = UINT64_MAX};
    for (uint32_t i = 0; i < profile->periods.count; i++) {
        const struct period *period = &profile->periods.items[i];
        uint32_t process = profile->images.items[period->image].process;
        struct member *member = &family->members[process];
        if (member->last_period == NONE)
            ARRAY_PUSH(&family->by_start, process);
        uint64_t counted_ns = member->time.counted_ns + period->family.counted_ns;
        member->start_at_ns = lesser(member->start_at_ns, period->span.start_at_ns);
        uint64_t end_at_ns = period->span.end_at_ns;
        if (profile->images.items[period->image].is_outside)
            end_at_ns = greater(excess(end_at_ns, MOST_OUTSIDE_DELAY_NS),
                                greater(period->span.start_at_ns, member->end_at_ns));
        if (end_at_ns >= member->end_at_ns) {
            member->end_at_ns = end_at_ns;
            member->last_period = i;
            member->time = period->family;
        }
        member->time.counted_ns = counted_ns;
    }
    if (family->by_start.count > 0)
        qsort_r(family->by_start.items, family->by_start.count, sizeof(uint32_t), compare_starts,
                family->members);
}

// Pids are used again, so each means the last process to have started with it. prof-run names no
// host, and the key for a whole run has no pid.
static void enrol(struct family *family, struct map *latest, uint32_t index) {
    const struct process *process = &family->profile->processes.items[index];
    struct member *member = &family->members[index];
    uint64_t host = text_key(process->host), id = map_pair(process->run, process->pid);
    member->parent = map_get(latest, map_pair(process->run, process->parent_pid), host);
    *map_slot(latest, id, host) = index;
    *map_slot(latest, id, 0) = index;
    uint32_t *first = map_slot(latest, process->run, UINT64_MAX);
    member->is_first_of_run = *first == NONE;
    *first = index;
    uint32_t *namesake = map_slot(latest, map_pair(NONE, process->pid), host);
    if (*namesake != NONE && family->profile->processes.items[*namesake].run != process->run)
        member->has_namesake = family->members[*namesake].has_namesake = true;
    *namesake = index;
}

static void note_unrecorded(struct member *reaper, const struct reaping *end, uint64_t cpu_ns) {
    reaper->unrecorded_ns += cpu_ns;
    reaper->killed_count += WIFSIGNALED(end->status);
}

static bool is_end_of(const struct family *family, uint32_t index, const struct reaping *end) {
    const struct member *child = &family->members[index];
    const struct process *processes = family->profile->processes.items;
    // A debugger hears of an end before the parent does.
    bool is_parents_word = child->end && child->end->reaper != end->reaper && end->reaper != NONE &&
                           processes[end->reaper].pid == processes[index].parent_pid;
    return (!child->end || is_parents_word) && child->end_at_ns <= end->seen_at_ns;
}

static void match(struct family *family, const struct map *latest, const struct reaping *end) {
    uint64_t host =
        end->reaper == NONE ? 0 : text_key(family->profile->processes.items[end->reaper].host);
    uint32_t index = map_get(latest, map_pair(end->run, end->pid), host);
    if (index != NONE && index != end->reaper && is_end_of(family, index, end)) {
        family->members[index].end = end;
        family->members[index].parent = end->reaper;
    } else if (end->reaper != NONE && end->is_counted) {
        note_unrecorded(&family->members[end->reaper], end, end->cpu_ns);
    }
}

static void relate(struct family *family, const reaping_array *ends) {
    struct map latest = {0};
    uint32_t next = 0;
    ARRAY_FOR_EACH(index, &family->by_start) {
        for (; next < ends->count &&
               ends->items[next].seen_at_ns < family->members[*index].start_at_ns;
             next++)
            match(family, &latest, &ends->items[next]);
        enrol(family, &latest, *index);
    }
    for (; next < ends->count; next++)
        match(family, &latest, &ends->items[next]);
    map_deinit(&latest);
}

// Its children come first. Returns what the logs explain of the time that its parent was told.
static uint64_t settle(struct family *family, struct member *member) {
    struct period *period = &family->profile->periods.items[member->last_period];
    struct image *image = &family->profile->images.items[period->image];
    // A debugger also hears of threads and of others' children, which are not in the kernel's sum.
    member->unrecorded_ns =
        lesser(member->unrecorded_ns, excess(member->time.children_ns, member->reaped_ns));
    uint64_t listed_ns = member->known_ns + member->unrecorded_ns;
    uint64_t logged_ns = member->time.clock_ns + greater(member->time.children_ns, listed_ns);
    const struct reaping *end = member->end;
    if (!period->is_left_out)
        image->children_ns =
            greater(member->unrecorded_ns, excess(member->time.counted_ns, member->known_ns));
    image->killed_child_count = member->unrecorded_ns ? member->killed_count : 0;
    // A stream without an end leaves its last moments, teardown and all, to whoever has waited.
    // So does a recorder outside, which reads the clock only now and then.
    if (!end)
        return logged_ns + (period->is_complete && !image->is_outside ? TEARDOWN_NS : 0);

    uint64_t rest_ns = member->time.clock_ns ? excess(end->cpu_ns, logged_ns) : 0;
    bool has_rest = !period->is_left_out && rest_ns >= LEAST_LAST_MOMENTS_NS;
    if (!period->is_complete) {
        image->has_status = true;
        image->status = end->status;
        image->last_moments_ns = period->is_left_out ? 0 : rest_ns;
        period->is_complete = image->is_go && WIFEXITED(end->status);
    } else if (period->end_reason == LOG_END_EXEC && end->is_counted && member->parent != NONE) {
        note_unrecorded(&family->members[member->parent], end, rest_ns);
        return logged_ns;
    } else if (has_rest && period->end_reason == LOG_END_EXEC && end->is_counted &&
               !member->has_namesake) {
        image->last_moments_ns = rest_ns;
        period->span.end_at_ns = greater(period->span.end_at_ns, end->seen_at_ns);
    } else if (has_rest && period->end_reason == LOG_END_EXIT && image->is_outside) {
        image->last_moments_ns = rest_ns;
    }
    return end->cpu_ns ? end->cpu_ns : logged_ns + TEARDOWN_NS;
}

// A child that had gone quiet by then may have been waited for without a record.
static uint64_t last_known_at_ns(const struct member *parent) {
    return parent->end ? parent->end->seen_at_ns : parent->time.read_at_ns;
}

// A process whose parent is not in the logs, or has another pid in its namespace, is part of
// someone's children all the same.
static void deduct_strays(const struct family *family, const uint64_t *stray_ns) {
    struct profile *profile = family->profile;
    uint64_t *children_ns = allocate(profile->processes.count, sizeof *children_ns);
    ARRAY_FOR_EACH(image, &profile->images)
        if (!family->members[image->process].is_stray)
            children_ns[profile->processes.items[image->process].run] += image->children_ns;
    ARRAY_FOR_EACH(image, &profile->images) {
        uint32_t run = profile->processes.items[image->process].run;
        if (stray_ns[run] == 0 || family->members[image->process].is_stray)
            continue;
        double kept = share_of(excess(children_ns[run], stray_ns[run]), children_ns[run]);
        image->children_ns = (uint64_t)(kept * (double)lesser(image->children_ns, FIELD_MOST_NS));
        image->killed_child_count = image->children_ns ? image->killed_child_count : 0;
    }
    free(children_ns);
}

// A parent's first record may be younger than its child's, if it has called exec since the fork.
// Only a damaged log has a cycle, whose members are left out.
static index_array children_first(struct family *family) {
    index_array order = {0};
    ARRAY_FOR_EACH(index, &family->by_start)
        if (family->members[*index].parent != NONE)
            family->members[family->members[*index].parent].unsettled_count++;
    ARRAY_FOR_EACH(index, &family->by_start)
        if (family->members[*index].unsettled_count == 0)
            ARRAY_PUSH(&order, *index);
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t parent = family->members[order.items[i]].parent;
        if (parent != NONE && --family->members[parent].unsettled_count == 0)
            ARRAY_PUSH(&order, parent);
    }
    return order;
}

void children_hand_over(struct reader *reader) {
    struct profile *profile = reader->profile;
    struct family family = {
        profile, allocate(profile->processes.count, sizeof(struct member)), {0}};
    // A run has at least one process, so this is room enough.
    uint64_t *stray_ns = allocate(profile->processes.count, sizeof *stray_ns);
    gather(&family);
    ARRAY_SORT(&reader->reapings, compare_reapings);
    relate(&family, &reader->reapings);
    index_array order = children_first(&family);
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t index = order.items[i];
        struct member *member = &family.members[index];
        struct member *parent = member->parent == NONE ? NULL : &family.members[member->parent];
        uint64_t total_ns = settle(&family, member);
        if (parent && member->end)
            parent->reaped_ns += total_ns;
        if (parent && (member->end || member->end_at_ns <= last_known_at_ns(parent)))
            parent->known_ns += total_ns;
        member->is_stray = !parent && !member->is_first_of_run && !member->end;
        if (member->is_stray)
            stray_ns[profile->processes.items[index].run] += total_ns;
    }
    deduct_strays(&family, stray_ns);
    if (reader->options.left_out_modes) // the times of what is left out were not read
        ARRAY_FOR_EACH(image, &profile->images)
            image->children_ns = 0;
    free(stray_ns);
    free(order.items);
    free(family.by_start.items);
    free(family.members);
}
