// What the parts of the reader share: the state of one log and of one stream in it, and a handler
// for each kind of record. A handler that finds its fields damaged changes nothing.
#ifndef PROFILE_READ_STREAM_H
#define PROFILE_READ_STREAM_H

#include "profile/read/fields.h"
#include "profile/read/stack_ids.h"
#include "profile/read/state.h"

// The series of ids in a stream. An open wait goes by its thread's row.
enum id_series {
    ID_THREAD,
    ID_MODULE,
    ID_FRAME,
    ID_METRIC,
    ID_KERNEL_WORK,
    ID_HEAP_SITE,
    ID_OPEN_WAIT
};

struct log_damage {
    const char *path;
    uint64_t damaged_records, missing_chunks, undefined_ids, repeated_chunks;
    uint64_t effort, most_effort;      // see limits_most_effort
    unsigned modes;                    // a bit for each enum log_mode that it holds
    bool has_metric, has_other_metric; // the chosen one, and any other
};

struct stream {
    struct reader *reader;
    struct log_damage *log;
    uint64_t run_id, id;
    uint32_t image, period; // NONE until a record needs them
    uint32_t setup;
    bool is_left_out;
    bool has_offered_time, weighs_time;               // the latter, if time is the chosen metric
    bool is_window;                                   // its image may have other streams
    uint64_t earlier_cpu_ns, earlier_profiler_cpu_ns; // from those
    uint32_t next_sequence;
    struct map ids;           // (series, id) -> row
    index_array first_frames; // what the frame ids 1, 2, 3... stand for, which spares the map
    struct stack_ids stacks;
    struct heap_track *heap;  // NULL unless it is being read
    struct wait_track *waits; // likewise

    // These start afresh in each chunk.
    uint64_t sample_at_ns, event_at_ns;
    uint32_t named_module;
};

typedef void record_handler(struct stream *stream, struct fields *fields);

// settings.c
record_handler read_property, read_recording;

static inline const struct setup *stream_setup(const struct stream *stream) {
    return &stream->reader->profile->setups.items[stream->setup];
}

// owners.c: who ran.
record_handler read_process, read_thread, read_thread_time, read_process_time, read_notice,
    read_end;

record_handler read_conditions;

// The stream's image, and the thread with this id. They make one up when its record was lost.
struct image *stream_image(struct stream *stream);
uint32_t stream_thread(struct stream *stream, uint32_t id);

struct period *stream_period(struct stream *stream);

// Extends the stream's period to this time.
void stream_saw_time(struct stream *stream, uint64_t at_ns);

// children.c
record_handler read_children_time, read_child_end;

// Gives the images what their parents know of them.
void children_hand_over(struct reader *reader);

// Takes out the time that both the library and a recorder outside have logged.
void overlaps_deduct(struct profile *profile);

// found_processes.c
void found_processes_fit(struct reader *reader);
index_array images_in_order(const struct profile *profile);

// unclosed.c
void unclosed_warn(struct profile *profile);

// code.c: modules, names, frames and stacks.
record_handler read_module, read_symbol, read_lines, read_code_frame, read_label_frame, read_stack,
    read_named_module, read_named_address, read_named_copy, read_kernel_work;

// The site of a CODE_FRAME. NONE for id 0, and for any other frame.
uint32_t stream_code_site(struct stream *stream, uint32_t id);

// Returns NULL, and counts the damage, for an id other than 0 that was never defined.
struct defined_stack *stream_stack(struct stream *stream, uint32_t id);

// The same as an entry has it, where a stack may be missing. `walk_end` is corrected for that.
struct defined_stack stream_stack_of_entry(struct stream *stream, uint32_t id, uint8_t *walk_end);

// metrics.c
record_handler read_metric;

// Notes that the stream holds this metric. Returns whether it is the one that the profile weighs.
bool metrics_offer(struct stream *stream, struct metric metric);
void metrics_require_chosen(const struct reader *reader, const struct log_damage *log);

// Time needs no METRIC record: a mode or a record that carries time declares it.
static inline bool stream_weighs_time(struct stream *stream) {
    if (!stream->has_offered_time)
        stream->weighs_time = metrics_offer(stream, metric_of_time());
    stream->has_offered_time = true;
    return stream->weighs_time;
}

// samples.c
record_handler read_sample, read_lost, read_event, read_lost_events;

// heap.c
record_handler read_heap, read_heap_site, read_heap_moment, read_heap_change, read_heap_loss,
    read_resident;

// A chunk is missing, which may have said that what is held has been freed.
void heap_note_gap(struct stream *stream);

// The first gives the profile its changes, and the second frees what is left.
void heap_hand_over(struct reader *reader);
void heap_reader_destroy(struct heap_reader *heap);

// waits.c
record_handler read_locks, read_wait, read_hold, read_open_wait, read_lost_waits;
void waits_hand_over(struct reader *reader);

// open_waits.c: a chunk is missing, which may have ended any open wait.
void waits_note_gap(struct stream *stream);

// markers.c
record_handler read_marker, read_cause, read_lost_markers;

// stalls.c
record_handler read_stall;

// Adds a sample, which its entry already holds, to the stall in which it lies.
void stalls_add_sample(struct stream *stream, const struct sample *sample, uint64_t stall_start_ns);
void stalls_hand_over(struct reader *reader);

static inline bool is_in_range(const struct read_options *options, uint64_t start_at_ns,
                               uint64_t duration_ns) {
    return start_at_ns <= options->to_ns && start_at_ns + duration_ns >= options->from_ns;
}

#endif
