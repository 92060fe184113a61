// What the parts of the reader share: the state of one log and of one stream in it, and a handler
// for each kind of record. A handler that finds its fields damaged changes nothing.
#ifndef DUMP_READ_STREAM_H
#define DUMP_READ_STREAM_H

#include "dump/read/fields.h"
#include "dump/read/reader.h"

// The series of ids in a stream.
enum id_series { ID_THREAD, ID_MODULE, ID_FRAME, ID_STACK };

struct log_damage {
    const char *path;
    uint64_t damaged_records, missing_chunks, undefined_ids, repeated_chunks;
};

// What a stack's id stands for. Reading time goes to cache misses, so all that a sample needs is
// here.
struct defined_stack {
    uint32_t stack;
    uint32_t last_entry; // that a sample of it went to, or NONE
    bool is_cut;         // its outer frames were lost
};

struct stream {
    struct reader *reader;
    struct log_damage *log;
    uint64_t run_id, id;
    uint32_t image; // NONE until a record needs it
    bool is_window; // its image may have other streams, in other logs
    uint64_t earlier_cpu_ns, earlier_profiler_cpu_ns, earlier_startup_cpu_ns; // from those
    uint32_t next_sequence;
    struct map ids; // (series, id) -> row

    // The first `unbroken_stack_count` have the ids 1, 2, 3... Those after a gap are found in
    // `ids`.
    ARRAY(struct defined_stack) stacks;
    uint32_t unbroken_stack_count;

    // These two start afresh in each chunk.
    uint64_t sample_at_ns;
    uint32_t named_module;
};

typedef void record_handler(struct stream *stream, struct fields *fields);

// owners.c: who ran, and with what settings.
record_handler read_process, read_property, read_recording, read_thread, read_thread_time,
    read_process_time, read_notice, read_end;

// The stream's image, and the thread with this id. They make one up when its record was lost.
struct image *stream_image(struct stream *stream);
uint32_t stream_thread(struct stream *stream, uint32_t id);

// Extends the stream's image to this time.
void stream_saw_time(struct stream *stream, uint64_t at_ns);

// code.c: modules, names, frames and stacks.
record_handler read_module, read_symbol, read_code_frame, read_label_frame, read_stack,
    read_named_module, read_named_address;

// Returns NULL, and counts the damage, for an id other than 0 that was never defined.
struct defined_stack *stream_stack(struct stream *stream, uint32_t id);

// samples.c
record_handler read_sample, read_lost;

#endif
