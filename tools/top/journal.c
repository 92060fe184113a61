#include "top/journal.h"

#include "base/map.h"
#include "profile/read/reader.h"

enum {
    // Keeping some old chunks spares a new reader when refreshes are far apart.
    LEAST_RECENT_BYTES = 1 << 20,
    MOST_RECENT_BYTES = 256 << 20,
    // A process that is killed and not waited for leaves its stream open for ever.
    MOST_STREAMS = 16384,
};

void journal_init(struct journal *journal, uint64_t kept_ns) {
    *journal = (struct journal){.kept_ns = kept_ns, .start_at_ns = UINT64_MAX};
    TAILQ_INIT(&journal->streams);
    STAILQ_INIT(&journal->recent);
}

static void free_stream(struct journal_stream *stream) {
    definitions_deinit(&stream->definitions);
    free(stream);
}

static void free_chunk(struct recent_chunk *chunk) {
    free(chunk->payload.items);
    free(chunk);
}

void journal_clear(struct journal *journal) {
    for (struct recent_chunk *chunk = STAILQ_FIRST(&journal->recent), *next; chunk; chunk = next) {
        next = STAILQ_NEXT(chunk, link);
        free_chunk(chunk);
    }
    for (struct journal_stream *stream = TAILQ_FIRST(&journal->streams), *next; stream;
         stream = next) {
        next = TAILQ_NEXT(stream, in_order);
        free_stream(stream);
    }
    uint64_t epoch = journal->epoch;
    journal_init(journal, journal->kept_ns);
    journal->epoch = epoch + 1;
}

static void drop_stream(struct journal *journal, struct journal_stream *stream) {
    LIST_REMOVE(stream, in_bucket);
    TAILQ_REMOVE(&journal->streams, stream, in_order);
    journal->stream_count--;
    free_stream(stream);
}

static struct journal_stream *find_stream(struct journal *journal, uint64_t id) {
    size_t bucket = (size_t)(hash_pair(id, 0) % JOURNAL_BUCKETS);
    struct journal_stream *stream;
    LIST_FOREACH(stream, &journal->buckets[bucket], in_bucket)
        if (stream->id == id)
            return stream;
    stream = allocate(1, sizeof *stream);
    stream->id = id;
    LIST_INSERT_HEAD(&journal->buckets[bucket], stream, in_bucket);
    TAILQ_INSERT_TAIL(&journal->streams, stream, in_order);
    journal->stream_count++;
    return stream;
}

static uint64_t bytes_of(const struct recent_chunk *chunk) {
    return sizeof *chunk + chunk->payload.capacity;
}

static void push_chunk(struct journal *journal, struct recent_chunk chunk) {
    struct recent_chunk *kept = allocate(1, sizeof *kept);
    *kept = chunk;
    kept->serial = journal->next_serial++;
    kept->at_ns = journal->newest_at_ns;
    kept->stream->recent_count++;
    journal->recent_bytes += bytes_of(kept);
    STAILQ_INSERT_TAIL(&journal->recent, kept, link);
    TAILQ_REMOVE(&journal->streams, kept->stream, in_order);
    TAILQ_INSERT_TAIL(&journal->streams, kept->stream, in_order);
}

static void forget_the_old(struct journal *journal) {
    for (struct recent_chunk *chunk; (chunk = STAILQ_FIRST(&journal->recent));) {
        bool is_old = chunk->at_ns + journal->kept_ns < journal->newest_at_ns;
        if (journal->recent_bytes <= (is_old ? LEAST_RECENT_BYTES : MOST_RECENT_BYTES))
            break;
        STAILQ_REMOVE_HEAD(&journal->recent, link);
        journal->recent_bytes -= bytes_of(chunk);
        journal->whole_from_ns = chunk->at_ns;
        if (--chunk->stream->recent_count == 0 && chunk->stream->has_ended)
            drop_stream(journal, chunk->stream);
        else
            definitions_add(&chunk->stream->definitions, &chunk->payload);
        free_chunk(chunk);
    }
    struct journal_stream *stillest = TAILQ_FIRST(&journal->streams);
    if (journal->stream_count > MOST_STREAMS && stillest->recent_count == 0)
        drop_stream(journal, stillest);
}

static void see_time(struct journal *journal, const struct fields *fields, uint64_t at_ns) {
    if (fields->is_damaged)
        return;
    journal->newest_at_ns = greater(journal->newest_at_ns, at_ns);
    if (!journal_has_begun(journal)) // the log has lost its start
        journal->start_at_ns = at_ns;
}

static void add_sampled(struct journal_stream *stream, uint64_t weight_ns) {
    stream->sampled_ns = lesser(stream->sampled_ns + weight_ns, FIELD_MOST_NS);
}

static void note_process(struct journal *journal, struct journal_stream *stream,
                         struct fields *fields) {
    field_number(fields); // run_start_unix_ns
    stream->start_at_ns = stream->cpu_read_at_ns = field_ns(fields);
    stream->lineage.pid = field_id(fields);
    field_id(fields); // parent_pid
    stream->lineage.key = field_number(fields);
    stream->reaped_in = (struct time_span){stream->start_at_ns, stream->start_at_ns};
    journal->start_at_ns = lesser(journal->start_at_ns, stream->start_at_ns);
    see_time(journal, fields, stream->start_at_ns);
}

static void note_process_time(struct journal *journal, struct recent_chunk *chunk,
                              struct fields *fields) {
    struct journal_stream *stream = chunk->stream;
    uint64_t read_at_ns = field_ns(fields), cpu_ns = field_ns(fields);
    field_ns(fields); // profiler_cpu_ns
    field_ns(fields); // startup_cpu_ns
    uint64_t loading_ns = field_ns(fields);
    if (fields->is_damaged)
        return;
    stream->loading_ns = lesser(loading_ns, cpu_ns);
    cpu_ns -= stream->loading_ns;
    if (chunk->charged_in.end_at_ns == 0)
        chunk->charged_in.start_at_ns = stream->cpu_read_at_ns;
    chunk->charged_in.end_at_ns = stream->cpu_read_at_ns = read_at_ns;
    chunk->charged_ns += excess(cpu_ns, stream->cpu_ns);
    chunk->sampled_ns += stream->sampled_ns;
    stream->cpu_ns = greater(stream->cpu_ns, cpu_ns);
    stream->sampled_ns = 0;
    see_time(journal, fields, read_at_ns);
}

static void settle_children(struct journal *journal, struct recent_chunk *chunk) {
    struct journal_stream *stream = chunk->stream;
    if (chunk->children_ns == 0)
        chunk->reaped_in.start_at_ns = stream->reaped_in.start_at_ns;
    chunk->reaped_in.end_at_ns = stream->reaped_in.end_at_ns;
    chunk->children_ns += children_settle(&journal->children, &stream->lineage);
}

static void note_children_time(struct journal *journal, struct recent_chunk *chunk,
                               struct fields *fields) {
    uint64_t read_at_ns = field_ns(fields), clock_ns = field_ns(fields);
    uint64_t children_ns = field_ns(fields), counted_ns = field_ns(fields);
    if (fields->is_damaged)
        return;
    settle_children(journal, chunk);
    struct journal_stream *stream = chunk->stream;
    stream->reaped_in = (struct time_span){stream->reaped_in.end_at_ns, read_at_ns};
    stream->lineage.total_ns = clock_ns + children_ns;
    stream->lineage.pending_ns = excess(counted_ns, stream->lineage.counted_ns);
    stream->lineage.counted_ns += stream->lineage.pending_ns;
}

static void note_end(struct journal *journal, struct recent_chunk *chunk, struct fields *fields) {
    see_time(journal, fields, field_ns(fields));
    uint64_t reason = field_number(fields);
    settle_children(journal, chunk);
    if (reason == LOG_END_EXIT || reason == LOG_END_EXEC)
        children_note_end(&journal->children, &chunk->stream->lineage, reason == LOG_END_EXIT);
}

// A process that was killed wrote no END, but its parent has seen it go.
static void end_killed_child(struct journal *journal, const struct journal_stream *parent,
                             uint32_t pid, uint64_t seen_at_ns) {
    struct journal_stream *stream;
    TAILQ_FOREACH(stream, &journal->streams, in_order) {
        if (stream->lineage.pid == pid && stream != parent && !stream->has_ended &&
            stream->cpu_read_at_ns <= seen_at_ns)
            break;
    }
    if (!stream)
        return;
    struct recent_chunk end = {.stream = stream};
    records_append_new(&end.payload, LOG_RECORD_END, stream->cpu_read_at_ns, LOG_END_EXIT,
                       (struct byte_span){0});
    stream->has_ended = true;
    children_note_end(&journal->children, &stream->lineage, true);
    push_chunk(journal, end);
}

static void note_child_end(struct journal *journal, const struct journal_stream *parent,
                           struct fields *fields) {
    uint64_t seen_at_ns = field_ns(fields);
    uint32_t pid = field_id(fields);
    uint64_t status = field_number(fields), cpu_ns = field_ns(fields);
    if (fields->is_damaged || pid == 0 || (status & 0x7f) == 0x7f) // it has only stopped
        return;
    end_killed_child(journal, parent, pid, seen_at_ns);
    children_note_reaping(&journal->children, pid, cpu_ns);
}

// Returns whether the reader is to get the record.
static bool note_record(struct journal *journal, struct recent_chunk *chunk, struct record record,
                        uint64_t *sample_at_ns) {
    struct fields *fields = &record.fields;
    switch (record.kind) {
    case LOG_RECORD_SAMPLE: {
        struct sample_head sample = records_read_sample(fields, sample_at_ns);
        if (entry_is_on_cpu(&(struct entry){.state = sample.state}))
            add_sampled(chunk->stream, sample.weight_ns);
        see_time(journal, fields, *sample_at_ns);
        return true;
    }
    case LOG_RECORD_LOST:
        field_id(fields); // thread
        see_time(journal, fields, field_ns(fields));
        field_id(fields); // count
        add_sampled(chunk->stream, field_ns(fields));
        return true;
    case LOG_RECORD_PROCESS:
        note_process(journal, chunk->stream, fields);
        return true;
    case LOG_RECORD_RECORDING:
        field_ns(fields); // start_at
        uint64_t mode = field_number(fields);
        journal->modes |= 1U << (mode <= LOG_MODE_NO_TIME ? mode : LOG_MODE_CPU);
        return true;
    case LOG_RECORD_END:
        note_end(journal, chunk, fields);
        return true;
    case LOG_RECORD_PROCESS_TIME:
        note_process_time(journal, chunk, fields);
        return false;
    case LOG_RECORD_CHILDREN_TIME:
        note_children_time(journal, chunk, fields);
        return false;
    case LOG_RECORD_CHILD_END:
        note_child_end(journal, chunk->stream, fields);
        return false;
    // Lines, markers, other metrics, conditions, the heap and locks.
    case LOG_RECORD_LINES:
    case LOG_RECORD_MARKER ... LOG_RECORD_LOST_EVENTS:
    case LOG_RECORD_CONDITIONS:
    case LOG_RECORD_HEAP ... LOG_RECORD_LOST_WAITS:
        return false;
    default:
        return reader_knows_kind(record.kind);
    }
}

void journal_add(struct journal *journal, const struct chunk *chunk) {
    if (chunk->run_id != journal->run_id)
        journal_clear(journal);
    journal->run_id = chunk->run_id;
    struct journal_stream *stream = find_stream(journal, chunk->stream_id);
    if (stream->id != 0 && chunk->sequence < stream->next_sequence)
        return;
    struct recent_chunk recent = {.stream = stream,
                                  .follows_gap =
                                      stream->id != 0 && chunk->sequence > stream->next_sequence};
    stream->next_sequence = chunk->sequence + 1;
    struct fields payload = {chunk->payload, chunk->payload + chunk->payload_bytes, false};
    uint64_t sample_at_ns = 0;
    for (struct record record; records_next(&payload, &record);) {
        stream->has_ended = record.kind == LOG_RECORD_END;
        if (note_record(journal, &recent, record, &sample_at_ns))
            records_append(&recent.payload, record.whole);
    }
    recent.follows_gap |= payload.is_damaged;
    push_chunk(journal, recent);
    forget_the_old(journal);
}

bool journal_has_open_stream(const struct journal *journal) {
    const struct journal_stream *stream;
    TAILQ_FOREACH(stream, &journal->streams, in_order) {
        if (stream->id != 0 && !stream->has_ended)
            return true;
    }
    return false;
}

static double share_within(struct time_span span, struct time_span whole) {
    return share_of(shared_ns(whole, span), excess(whole.end_at_ns, whole.start_at_ns));
}

static uint64_t rounded_ns(double ns) {
    return ns <= 0 ? 0 : ns < (double)FIELD_MOST_NS ? (uint64_t)ns : FIELD_MOST_NS;
}

uint64_t journal_not_sampled_ns(const struct journal *journal, struct time_span span) {
    double missing_ns = 0;
    const struct recent_chunk *chunk;
    STAILQ_FOREACH(chunk, &journal->recent, link) {
        missing_ns += share_within(span, chunk->charged_in) *
                      ((double)chunk->charged_ns - (double)chunk->sampled_ns);
    }
    return rounded_ns(missing_ns);
}

uint64_t journal_children_ns(const struct journal *journal, struct time_span span) {
    double sum_ns = 0;
    const struct recent_chunk *chunk;
    STAILQ_FOREACH(chunk, &journal->recent, link) {
        sum_ns += share_within(span, chunk->reaped_in) * (double)chunk->children_ns;
    }
    return rounded_ns(sum_ns);
}

struct life {
    uint32_t pid;
    struct time_span span;
    uint64_t loading_ns;
};

static int compare_lives(const void *left_life, const void *right_life) {
    const struct life *left = left_life, *right = right_life;
    int order = COMPARE(left->pid, right->pid);
    return order ? order : COMPARE(left->span.start_at_ns, right->span.start_at_ns);
}

// After an exec, the library counts a program that was recorded from outside as loading again. So
// loading reaches back no further than to the end of the process's previous stream.
uint64_t journal_loading_ns(const struct journal *journal, struct time_span span) {
    ARRAY(struct life) lives = {0};
    const struct journal_stream *stream;
    TAILQ_FOREACH(stream, &journal->streams, in_order) {
        if (stream->cpu_read_at_ns >= span.start_at_ns)
            ARRAY_PUSH(&lives, {stream->lineage.pid,
                                {stream->start_at_ns, stream->cpu_read_at_ns},
                                stream->loading_ns});
    }
    ARRAY_SORT(&lives, compare_lives);
    uint64_t sum_ns = 0;
    ARRAY_FOR_EACH(life, &lives) {
        struct time_span loading = {excess(life->span.start_at_ns, life->loading_ns),
                                    life->span.start_at_ns};
        if (life > lives.items && life[-1].pid == life->pid)
            loading.start_at_ns = greater(loading.start_at_ns, life[-1].span.end_at_ns);
        sum_ns = lesser(sum_ns + shared_ns(loading, span), FIELD_MOST_NS);
    }
    free(lives.items);
    return sum_ns;
}

bool journal_has_gap(const struct journal *journal, struct time_span span) {
    const struct recent_chunk *chunk;
    STAILQ_FOREACH(chunk, &journal->recent, link) {
        if (chunk->follows_gap && chunk->at_ns >= span.start_at_ns)
            return true;
    }
    return false;
}
