// The Firefox Profiler's processed format. The viewer upgrades old versions as it loads them, so
// this stays at one version, and must not take in fields of later ones.
#include "dump/base/text.h"
#include "dump/exports/columns.h"
#include "dump/exports/exports.h"
#include "dump/exports/firefox_tables.h"

enum { PROCESSED_VERSION = 60, GECKO_VERSION = 33 };

static void put_ms(struct json *json, uint64_t ns) { json_double(json, (double)ns / 1e6); }

static void put_empty_array(struct json *json, const char *key) {
    put_constant_column(json, key, 0, json_null);
}

static void put_fact(struct json *json, const char *label, const char *value) {
    json_begin_object(json);
    json_string(json_key(json, "label"), label);
    json_string(json_key(json, "format"), "string");
    json_string(json_key(json, "value"), value);
    json_end_object(json);
}

// The viewer shows these in its panel of profile information.
static void put_facts(struct json *json, const struct result *result) {
    json_begin_array(json_key(json, "extra"));
    json_begin_object(json);
    json_string(json_key(json, "label"), "libprof");
    json_begin_array(json_key(json, "entries"));
    put_fact(json, "Quality", result->quality->summary);
    ARRAY_FOR_EACH(note, &result->quality->notes)
        put_fact(json, "Note", *note);
    if (result->filters[0])
        put_fact(json, "Filters", result->filters);
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
}

static void put_meta(struct json *json, const struct result *result) {
    const struct profile *profile = result->profile;
    json_begin_object(json_key(json, "meta"));
    json_unsigned(json_key(json, "preprocessedProfileVersion"), PROCESSED_VERSION);
    json_unsigned(json_key(json, "version"), GECKO_VERSION);
    json_string(json_key(json, "product"), profile_title(profile));
    json_double(json_key(json, "interval"), profile->hz ? 1e3 / (double)profile->hz : 1);
    put_ms(json_key(json, "startTime"), profile->start_unix_ns);
    put_ms(json_key(json, "profilingStartTime"), profile->start_at_ns);
    put_ms(json_key(json, "profilingEndTime"), profile->end_at_ns + 1); // a range excludes its end
    json_unsigned(json_key(json, "processType"), 0);
    json_unsigned(json_key(json, "stackwalk"), 1);
    json_bool(json_key(json, "symbolicated"), true); // or the viewer asks a remote server
    json_bool(json_key(json, "usesOnlyOneStackType"), true);
    json_bool(json_key(json, "sourceCodeIsNotOnSearchfox"), true);
    json_begin_object(json_key(json, "sampleUnits"));
    json_string(json_key(json, "time"), "ms");
    json_string(json_key(json, "eventDelay"), "ms");
    json_string(json_key(json, "threadCPUDelta"), "ns");
    json_end_object(json);
    firefox_put_categories(json);
    put_empty_array(json, "markerSchema");
    put_facts(json, result);
    json_end_object(json);
}

static uint64_t cpu_ns_of(const struct profile *profile, const struct sample *sample) {
    const struct entry *entry = &profile->entries.items[sample->entry];
    bool ran = entry->state == LOG_STATE_USER || entry->state == LOG_STATE_KERNEL;
    bool is_known = profile->mode != LOG_MODE_WALL || entry->kind == ENTRY_SAMPLED;
    return ran && is_known ? sample->weight_ns : 0;
}

static void put_samples(struct json *json, const struct profile *profile,
                        const struct thread *thread, const struct used_rows *used) {
    const ARRAY(const struct sample) samples = {
        .items = thread->sample_count ? &profile->samples.items[thread->first_sample] : NULL,
        .count = thread->sample_count};
    json_begin_object(json_key(json, "samples"));
    json_unsigned(json_key(json, "length"), samples.count);
    PUT_COLUMN(json, "stack", sample, &samples, json_unsigned,
               number_of(&used->stacks, profile->entries.items[sample->entry].stack));
    PUT_COLUMN(json, "time", sample, &samples, put_ms, sample->at_ns);
    // Samples differ in weight, so the viewer must add up times, not count them.
    json_string(json_key(json, "weightType"), "tracing-ms");
    PUT_COLUMN(json, "weight", sample, &samples, put_ms, sample->weight_ns);
    PUT_COLUMN(json, "threadCPUDelta", sample, &samples, json_unsigned, cpu_ns_of(profile, sample));
    json_end_object(json);
}

static void put_markers(struct json *json) {
    static const char *const columns[] = {"name",  "startTime", "endTime",
                                          "phase", "category",  "data"};
    json_begin_object(json_key(json, "markers"));
    json_unsigned(json_key(json, "length"), 0);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        put_empty_array(json, columns[i]);
    json_end_object(json);
}

// The viewer tells processes and threads apart by id alone, but an exec keeps both ids and the
// kernel uses them again. A repeated id becomes "12.1", "12.2"...
struct identities {
    struct map uses; // by id and whether it is a thread's
    const char **pid_of_image;
};

static const char *unique_id(struct identities *identities, uint32_t id, bool is_thread) {
    uint32_t *earlier = map_slot(&identities->uses, id, is_thread);
    *earlier = *earlier == NONE ? 0 : *earlier + 1;
    return *earlier ? text_format("%u.%u", id, *earlier) : text_format("%u", id);
}

static void put_thread(struct json *json, const struct profile *profile,
                       const struct thread *thread, const struct used_rows *used,
                       struct identities *identities) {
    const struct image *image = profile_image_of(profile, thread);
    const char **pid = &identities->pid_of_image[thread->image];
    if (!*pid)
        *pid = unique_id(identities, profile_process_of(profile, thread)->pid, false);
    json_begin_object(json);
    json_string(json_key(json, "name"), thread->name);
    json_string(json_key(json, "processName"), image->name);
    json_string(json_key(json, "processType"), "default");
    json_string(json_key(json, "pid"), *pid);
    json_string(json_key(json, "tid"), unique_id(identities, thread->tid, true));
    json_bool(json_key(json, "isMainThread"), thread->is_main);
    put_ms(json_key(json, "processStartupTime"), image->start_at_ns);
    put_ms(json_key(json, "processShutdownTime"), image->end_at_ns);
    put_ms(json_key(json, "registerTime"), thread->start_at_ns);
    put_ms(json_key(json, "unregisterTime"), thread->end_at_ns);
    put_empty_array(json, "pausedRanges");
    put_samples(json, profile, thread, used);
    put_markers(json);
    json_end_object(json);
}

void write_firefox(const struct result *result, FILE *out) {
    const struct profile *profile = result->profile;
    struct used_rows used;
    used_rows_init(&used, profile);
    struct identities identities = {.pid_of_image =
                                        allocate(profile->images.count, sizeof(const char *))};
    struct json json = {.out = out};
    json_begin_object(&json);
    put_meta(&json, result);
    firefox_put_tables(&json, profile, &used);
    json_begin_array(json_key(&json, "threads"));
    // The viewer refuses a profile without threads, so one without samples keeps them.
    ARRAY_FOR_EACH(thread, &profile->threads)
        if (thread->sample_count > 0 || (profile->samples.count == 0 && thread->is_selected))
            put_thread(&json, profile, thread, &used, &identities);
    json_end_array(&json);
    json_end_object(&json);
    putc('\n', out);

    free(identities.pid_of_image);
    map_deinit(&identities.uses);
    used_rows_deinit(&used);
}
