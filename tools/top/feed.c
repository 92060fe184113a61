#include "top/feed.h"

// A reader is replaced when it has read this much more than twice what it began with. So the work
// of all replacements is in proportion to what is new.
enum { SPARE_BYTES = 4 << 20 };

void feed_deinit(struct feed *feed) {
    if (feed->log) {
        reader_close_log(feed->log);
        reader_deinit(&feed->reader);
    }
    kept_sources_deinit(&feed->sources);
    recording_deinit(&feed->recording);
    profile_deinit(&feed->profile);
    map_deinit(&feed->sequences);
    *feed = (struct feed){0};
}

static void give(struct feed *feed, uint64_t stream_id, const uint8_t *start, const uint8_t *end) {
    if (start == end)
        return;
    uint32_t *sequence = map_slot(&feed->sequences, stream_id, 0);
    struct chunk chunk = {.version = LOG_FORMAT_VERSION,
                          .sequence = ++*sequence, // from NONE to 0
                          .stream_id = stream_id,
                          .payload = start,
                          .payload_bytes = (size_t)(end - start)};
    reader_add_chunk(&feed->reader, feed->log, &chunk);
    feed->later_bytes += chunk.payload_bytes;
}

// Each sample ends a chunk, since the time of the next counts from 0 again.
static void give_definitions(struct feed *feed, const struct journal_stream *stream) {
    struct fields rest = records_in(&stream->definitions.records);
    const uint8_t *start = rest.at;
    for (struct record record; records_next(&rest, &record);) {
        if (record.kind != LOG_RECORD_SAMPLE)
            continue;
        give(feed, stream->id, start, rest.at);
        start = rest.at;
    }
    give(feed, stream->id, start, rest.end);
}

static void start_reader(struct feed *feed, const struct journal *journal) {
    feed_deinit(feed);
    text_forget_all();
    struct read_options options = {.metric = "time", .keep_samples = true, .to_ns = UINT64_MAX};
    reader_init(&feed->reader, options, &feed->profile, &feed->recording);
    feed->log = reader_open_log("");
    feed->epoch = journal->epoch;
    const struct journal_stream *stream;
    TAILQ_FOREACH(stream, &journal->streams, in_order) { give_definitions(feed, stream); }
}

void feed_update(struct feed *feed, const struct journal *journal) {
    const struct recent_chunk *chunk = STAILQ_FIRST(&journal->recent);
    bool has_missed_some = (chunk ? chunk->serial : journal->next_serial) > feed->next_serial;
    bool is_new = !feed->log || feed->epoch != journal->epoch || has_missed_some ||
                  feed->later_bytes > 2 * feed->first_bytes + SPARE_BYTES;
    if (is_new)
        start_reader(feed, journal);
    STAILQ_FOREACH(chunk, &journal->recent, link) {
        struct fields payload = records_in(&chunk->payload);
        if (chunk->serial >= feed->next_serial)
            give(feed, chunk->stream->id, payload.at, payload.end);
    }
    feed->next_serial = journal->next_serial;
    if (is_new) {
        feed->first_bytes = feed->later_bytes;
        feed->later_bytes = 0;
    }
}
