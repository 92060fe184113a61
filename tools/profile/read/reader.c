#include "profile/read/reader.h"

#include <inttypes.h>

#include "base/limits.h"
#include "profile/read/stream.h"

static record_handler *const handlers[] = {
    [LOG_RECORD_PROCESS] = read_process,
    [LOG_RECORD_PROPERTY] = read_property,
    [LOG_RECORD_RECORDING] = read_recording,
    [LOG_RECORD_THREAD] = read_thread,
    [LOG_RECORD_THREAD_TIME] = read_thread_time,
    [LOG_RECORD_PROCESS_TIME] = read_process_time,
    [LOG_RECORD_MODULE] = read_module,
    [LOG_RECORD_SYMBOL] = read_symbol,
    [LOG_RECORD_CODE_FRAME] = read_code_frame,
    [LOG_RECORD_LABEL_FRAME] = read_label_frame,
    [LOG_RECORD_STACK] = read_stack,
    [LOG_RECORD_SAMPLE] = read_sample,
    [LOG_RECORD_LOST] = read_lost,
    [LOG_RECORD_NOTICE] = read_notice,
    [LOG_RECORD_END] = read_end,
    [LOG_RECORD_MARKER] = read_marker,
    [LOG_RECORD_CAUSE] = read_cause,
    [LOG_RECORD_STALL] = read_stall,
    [LOG_RECORD_LOST_MARKERS] = read_lost_markers,
    [LOG_RECORD_METRIC] = read_metric,
    [LOG_RECORD_EVENT] = read_event,
    [LOG_RECORD_LOST_EVENTS] = read_lost_events,
    [LOG_RECORD_KERNEL_WORK] = read_kernel_work,
    [LOG_RECORD_CHILDREN_TIME] = read_children_time,
    [LOG_RECORD_CHILD_END] = read_child_end,
    [LOG_RECORD_CONDITIONS] = read_conditions,
    [LOG_RECORD_HEAP] = read_heap,
    [LOG_RECORD_HEAP_SITE] = read_heap_site,
    [LOG_RECORD_HEAP_MOMENT] = read_heap_moment,
    [LOG_RECORD_HEAP_CHANGE] = read_heap_change,
    [LOG_RECORD_HEAP_LOSS] = read_heap_loss,
    [LOG_RECORD_RESIDENT] = read_resident,
    [LOG_RECORD_LOCKS] = read_locks,
    [LOG_RECORD_WAIT] = read_wait,
    [LOG_RECORD_HOLD] = read_hold,
    [LOG_RECORD_OPEN_WAIT] = read_open_wait,
    [LOG_RECORD_LOST_WAITS] = read_lost_waits,
    [LOG_RECORD_LINES] = read_lines,
    [LOG_RECORD_NAMED_MODULE] = read_named_module,
    [LOG_RECORD_NAMED_ADDRESS] = read_named_address,
    [LOG_RECORD_NAMED_COPY] = read_named_copy,
};

struct log {
    struct log_damage damage;
    ARRAY(struct stream) streams;
    struct map stream_index;
};

void reader_init(struct reader *reader, struct read_options options, struct profile *profile,
                 struct recording *recording) {
    *reader = (struct reader){.options = options, .profile = profile, .recording = recording};
    profile->metric = metric_of_time();
    ARRAY_PUSH(&profile->setups, {.mode = LOG_MODE_CPU});
}

void reader_deinit(struct reader *reader) {
    stalls_hand_over(reader);
    heap_reader_destroy(reader->heap);
    free(reader->reapings.items);
    map_deinit(&reader->setup_index);
    map_deinit(&reader->setting_index);
    map_deinit(&reader->marker_index);
    map_deinit(&reader->cause_index);
    map_deinit(&reader->run_index);
    map_deinit(&reader->process_index);
    map_deinit(&reader->module_index);
    map_deinit(&reader->entry_index);
    map_deinit(&reader->image_index);
    map_deinit(&reader->thread_index);
    map_deinit(&reader->seen_streams);
}

bool reader_knows_kind(uint64_t kind) { return kind < COUNT_OF(handlers) && handlers[kind]; }

static void read_records(struct stream *stream, const struct chunk *chunk) {
    struct fields payload = {chunk->payload, chunk->payload + chunk->payload_bytes, false};
    stream->sample_at_ns = stream->event_at_ns = 0;
    stream->named_module = NONE;
    while (payload.at < payload.end && !stream->is_left_out) {
        uint64_t kind = field_number(&payload);
        bool is_sample = kind == LOG_RECORD_SAMPLE || kind == LOG_RECORD_EVENT ||
                         kind == LOG_RECORD_HEAP_CHANGE || kind == LOG_RECORD_WAIT ||
                         kind == LOG_RECORD_HOLD;
        stream->log->effort += is_sample ? 1 : EFFORT_OF_OTHER_RECORDS;
        if (stream->log->effort > stream->log->most_effort)
            return;
        bool has_length = payload.at < payload.end;
        struct byte_span body = field_bytes(&payload, LOG_MAX_PAYLOAD_BYTES);
        struct fields fields = {body.bytes, body.bytes + body.length,
                                payload.is_damaged || !has_length};
        bool is_in_place =
            stream->id != 0 || kind == LOG_RECORD_CHILD_END || kind >= LOG_RECORD_NAMED_MODULE;
        if (stream->period != NONE)
            stream->reader->profile->periods.items[stream->period].is_complete = false;
        if (!fields.is_damaged && is_in_place && reader_knows_kind(kind))
            handlers[kind](stream, &fields);
        stream->log->damaged_records += fields.is_damaged;
    }
}

// A chunk that was read before, from this log or from a copy of it, must not count twice.
static bool is_new(struct stream *stream, const struct chunk *chunk) {
    if (stream->id == 0)
        return true;
    struct reader *reader = stream->reader;
    uint32_t *first_log = map_slot(&reader->seen_streams, chunk->run_id, chunk->stream_id);
    if (*first_log == NONE)
        *first_log = reader->profile->log_paths.count;
    if (*first_log != reader->profile->log_paths.count || chunk->sequence < stream->next_sequence) {
        stream->log->repeated_chunks++;
        return false;
    }
    if (chunk->sequence > stream->next_sequence) {
        heap_note_gap(stream);
        waits_note_gap(stream);
    }
    stream->log->missing_chunks += chunk->sequence - stream->next_sequence;
    stream->next_sequence = chunk->sequence + 1;
    return true;
}

void reader_add_chunk(struct reader *reader, struct log *log, const struct chunk *chunk) {
    uint32_t *index = map_slot(&log->stream_index, chunk->run_id, chunk->stream_id);
    if (*index == NONE)
        *index = ARRAY_PUSH(&log->streams, {.reader = reader,
                                            .log = &log->damage,
                                            .run_id = chunk->run_id,
                                            .id = chunk->stream_id,
                                            .image = NONE,
                                            .period = NONE});
    reader->last_run_id = chunk->run_id;
    reader->profile->format_version = chunk->version;
    if (is_new(&log->streams.items[*index], chunk))
        read_records(&log->streams.items[*index], chunk);
}

static void require_chunks(const struct chunk_reader *chunks) {
    if (chunks->chunk_count > 0)
        return;
    if (chunks->read_bytes == 0)
        fail("%s is empty", chunks->path);
    if (chunks->newer_version)
        fail("%s has log format %" PRIu32 ", and this prof-dump reads format %d: use a newer one",
             chunks->path, chunks->newer_version, LOG_FORMAT_VERSION);
    if (chunks->has_seen_magic)
        fail("%s is cut short or damaged: no part of it can be read", chunks->path);
    fail("%s is not a libprof log", chunks->path);
}

static void warn_of_damage(struct profile *profile, const struct chunk_reader *chunks,
                           const struct log_damage *damage) {
    const struct {
        uint64_t count;
        const char *singular, *plural;
    } kinds[] = {
        {chunks->skipped_bytes, "byte skipped", "bytes skipped"},
        {damage->missing_chunks, "chunk missing", "chunks missing"},
        {damage->damaged_records, "bad record", "bad records"},
        {damage->undefined_ids, "undefined id", "undefined ids"},
    };
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].count > 0)
            list =
                text_join(list, text_counted(kinds[i].count, kinds[i].singular, kinds[i].plural));
    const char *path = chunks->path;
    if (list[0])
        profile_warn(profile,
                     text_format("%s is cut short or damaged (%s); the rest was read", path, list));
    if (chunks->has_failed_writer)
        profile_warn(profile, text_format("%s could not be written in full, so later samples and "
                                          "whole processes may be missing",
                                          path));
    profile->has_failed_writer |= chunks->has_failed_writer;
    if (chunks->newer_version)
        profile_warn(profile, text_format("parts of %s need a newer prof-dump", path));
    if (chunks->is_overblown)
        profile_warn(profile, text_format("%s unpacks to far more than a real log of its size; "
                                          "only its start was read, and --allow 10 reads more",
                                          path));
    if (damage->repeated_chunks > 0)
        profile_warn(profile,
                     text_format("%s repeats what was already read; it counts once", path));
}

static const char *describe_mode(unsigned modes) {
    return modes == 1U << LOG_MODE_WALL ? "wall-clock time" : "CPU time";
}

// One log may hold both modes. Two logs that have no mode in common were given by mistake.
static void require_common_mode(struct reader *reader, const struct log_damage *log) {
    if (profile_weighs_time(reader->profile) && log->modes && reader->modes &&
        !(log->modes & reader->modes))
        fail("cannot merge %s, which holds %s, with %s, which holds %s", log->path,
             describe_mode(log->modes), reader->mode_path, describe_mode(reader->modes));
    if (!reader->modes)
        reader->mode_path = log->path;
    reader->modes |= log->modes;
}

static void log_deinit(struct log *log) {
    ARRAY_FOR_EACH(stream, &log->streams) {
        map_deinit(&stream->ids);
        free(stream->first_frames.items);
        stack_ids_deinit(&stream->stacks);
    }
    free(log->streams.items);
    map_deinit(&log->stream_index);
}

struct log *reader_open_log(const char *path) {
    struct log *log = allocate(1, sizeof *log);
    log->damage = (struct log_damage){.path = path, .most_effort = UINT64_MAX};
    return log;
}

void reader_close_log(struct log *log) {
    log_deinit(log);
    free(log);
}

void reader_add_log(struct reader *reader, const char *path) {
    struct log log = {.damage.path = path};
    uint32_t first_period = reader->profile->periods.count;
    struct chunk_reader chunks;
    chunk_reader_init(&chunks, path);
    for (struct chunk chunk; !chunks.is_overblown && chunk_reader_next(&chunks, &chunk);) {
        log.damage.most_effort = limits_most_effort(chunks.read_bytes);
        reader_add_chunk(reader, &log, &chunk);
        chunks.is_overblown = log.damage.effort > log.damage.most_effort;
    }
    require_chunks(&chunks);
    metrics_require_chosen(reader, &log.damage);
    require_common_mode(reader, &log.damage);
    warn_of_damage(reader->profile, &chunks, &log.damage);
    for (uint32_t i = first_period; i < reader->profile->periods.count; i++)
        reader->profile->periods.items[i].log_path = text_from(path);
    bool has_process = false;
    ARRAY_FOR_EACH(stream, &log.streams)
        has_process |= stream->image != NONE;
    if (!has_process && log.damage.repeated_chunks == 0)
        profile_warn(reader->profile,
                     text_format("%s holds no process: recording never began, or the program "
                                 "was killed at once",
                                 path));
    ARRAY_PUSH(&reader->profile->log_paths, text_from(path));

    chunk_reader_deinit(&chunks);
    log_deinit(&log);
}

void reader_finish(struct reader *reader) {
    bool has_outside = false;
    ARRAY_FOR_EACH(image, &reader->profile->images)
        has_outside |= image->is_outside;
    if (has_outside) {
        found_processes_fit(reader);
        overlaps_deduct(reader->profile);
    }
    children_hand_over(reader);
    heap_hand_over(reader);
    waits_hand_over(reader);
    unclosed_warn(reader->profile);
}
