// What each kind of event puts into the log.
#include <string.h>
#include <sys/param.h>

#include "recorder/parts.h"
#include "recorder/recorder.h"

// An event whose capture has been unwound.
struct entry {
    const struct event *event;
    struct recorded_thread *thread;
    uint32_t thread_id; // 0 without a thread
    struct logged_stack stack;
    uint32_t user_stack; // its id without the kernel's frames
};

static void log_sample(struct stream *stream, const struct entry *entry) {
    const struct sample_event *sample = (const void *)entry->event;
    entry->thread->waits.running_stack = entry->stack;
    entry->thread->waits.running_stack.id = entry->user_stack;
    record_sample(stream, entry->thread_id, sample->head.monotonic_ns, entry->stack,
                  sample->weight_ns, sample->state, sample->clock);
}

static uint64_t end_of(const struct stream *stream, const struct entry *entry) {
    return stream_time(stream, entry->event->monotonic_ns);
}

static uint64_t start_of(const struct stream *stream, const struct marker_event *marker) {
    uint64_t end_ns = marker->head.monotonic_ns;
    return stream_time(stream, marker->start_ns ? MIN(marker->start_ns, end_ns) : end_ns);
}

static enum log_walk_end walk_end_of(const struct entry *entry) {
    const struct marker_event *marker = (const void *)entry->event;
    bool lacks_stack = (marker->flags & LOG_MARKER_WITH_STACK) && !marker->head.capture_offset;
    return lacks_stack ? LOG_WALK_NO_ROOM : entry->stack.end;
}

static void log_marker(struct stream *stream, const struct entry *entry) {
    const struct marker_event *marker = (const void *)entry->event;
    record_begin(stream, LOG_RECORD_MARKER);
    record_number(stream, entry->thread_id);
    record_number(stream, start_of(stream, marker));
    record_number(stream, end_of(stream, entry) - start_of(stream, marker));
    record_number(stream, marker->flags);
    record_bytes(stream, marker->text, marker->name_bytes);
    record_bytes(stream, marker->text + marker->name_bytes, marker->text_bytes);
    record_number(stream, entry->stack.id);
    record_number(stream, walk_end_of(entry));
    record_number(stream, marker->cause);
    record_end(stream);
}

static void log_cause(struct stream *stream, const struct entry *entry) {
    const struct marker_event *cause = (const void *)entry->event;
    RECORD(stream, LOG_RECORD_CAUSE, cause->cause, entry->thread_id, end_of(stream, entry),
           entry->stack.id, walk_end_of(entry));
}

static void log_stall(struct stream *stream, const struct entry *entry) {
    uint64_t start_at = MAX(start_of(stream, (const void *)entry->event),
                            stream_time(stream, stream->identity.recording_start_ns));
    uint64_t end_at = end_of(stream, entry);
    if (end_at >= start_at + SHORTEST_LOGGED_STALL_NS)
        RECORD(stream, LOG_RECORD_STALL, entry->thread_id, start_at, end_at - start_at);
}

static void log_lost_samples(struct stream *stream, const struct entry *entry) {
    const struct loss_event *loss = (const void *)entry->event;
    RECORD(stream, LOG_RECORD_LOST, entry->thread_id, end_of(stream, entry), loss->count,
           loss->weight);
}

static void log_lost_markers(struct stream *stream, const struct entry *entry) {
    const struct loss_event *loss = (const void *)entry->event;
    RECORD(stream, LOG_RECORD_LOST_MARKERS, entry->thread_id, end_of(stream, entry), loss->count);
}

static const struct {
    void (*log)(struct stream *stream, const struct entry *entry);
    enum own_frames own_frames;
} kinds[FIRST_LOCK_EVENT] = {
    [EVENT_SAMPLE] = {log_sample, OWN_FRAMES_KEPT},
    [EVENT_MARKER] = {log_marker, OWN_FRAMES_DROPPED},
    [EVENT_CAUSE] = {log_cause, OWN_FRAMES_DROPPED},
    [EVENT_STALL] = {.log = log_stall},
    [EVENT_LOST_SAMPLES] = {.log = log_lost_samples},
    [EVENT_LOST_MARKERS] = {.log = log_lost_markers},
};

// The recorder follows the heap between streams too.
static void add_heap_event(struct recorder *recorder, struct recorded_thread *thread,
                           const struct event *event) {
    struct heap *heap = &recorder->heap;
    if (thread && !thread->heap_owner)
        thread->heap_owner = sites_add_owner(&heap->sites, thread);
    if (thread)
        thread->account.has_new_events = true;
    recorder->account.has_events = true;
    heap_add_event(heap, event, thread ? thread->facts : NULL, thread ? thread->heap_owner : 0);
}

static uint32_t with_kernel_frames(struct stack_table *table, uint32_t stack,
                                   const char *const *names, size_t count) {
    while (count-- > 0) {
        struct label_name name = {
            .text = names[count], .name_bytes = strlen(names[count]), .flags = LOG_LABEL_OF_KERNEL};
        stack = stack_table_extend(table, stack, stack_table_label(table, &name, 0));
    }
    return stack;
}

static void add_event(struct recorder *recorder, struct recorded_thread *thread,
                      const struct event *event, const char *const *kernel_names,
                      size_t kernel_count) {
    if (event->kind >= FIRST_HEAP_EVENT) {
        add_heap_event(recorder, thread, event);
        return;
    }
    const struct capture *capture = thread ? event_capture(event) : NULL;
    if (!recorder->account.is_open) {
        if (capture)
            walks_discard(thread->facts, capture);
        return;
    }
    if (thread && event->kind >= FIRST_LOCK_EVENT) {
        recorder->account.has_events = thread->account.has_new_events = true;
        locks_add_event(&recorder->locks, &thread->locks, event);
        return;
    }
    struct entry entry = {.event = event, .thread = thread};
    if (capture)
        entry.stack = stacks_log(&recorder->stacks, thread->facts, capture, event->monotonic_ns,
                                 kinds[event->kind].own_frames);
    const struct sample_event *sample = (const void *)event;
    if (capture && event->kind == EVENT_SAMPLE && sample->state == LOG_STATE_KERNEL)
        entry.stack.kernel_work =
            kernel_time_explain(&recorder->stacks.walks, thread->facts, &thread->faults, sample);
    if (entry.stack.kernel_work == KERNEL_WORK_UNKNOWN)
        entry.stack.kernel_work = kernel_work_of_functions(kernel_names, kernel_count);
    if (capture && event->kind == EVENT_SAMPLE && sample->state == LOG_STATE_USER)
        pacing_note_sample(&recorder->pacing, thread->facts, &thread->pacing, sample);
    entry.user_stack = entry.stack.id;
    entry.stack.id =
        with_kernel_frames(&recorder->stacks.table, entry.user_stack, kernel_names, kernel_count);
    if (thread) {
        entry.thread_id = accounts_id(&recorder->accounts, thread);
        thread->account.has_new_events = true;
    }
    recorder->account.has_events = true;
    kinds[event->kind].log(&recorder->stream, &entry);
}

void recorder_add_event(struct recorder *recorder, struct recorded_thread *thread,
                        const struct event *event) {
    add_event(recorder, thread, event, NULL, 0);
}

void recorder_add_kernel_sample(struct recorder *recorder, struct recorded_thread *thread,
                                const struct sample_event *sample, const char *const *names,
                                size_t count) {
    add_event(recorder, thread, &sample->head, names, count);
}
