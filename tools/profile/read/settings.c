// The records that say how a stream was recorded, and give facts about its process.
#include <string.h>

#include "profile/read/stream.h"

// A log could make these lists endless, so they are cut here.
enum { MOST_SETTINGS = 256 };

static struct setting field_setting(struct fields *fields) {
    const char *name = field_text(fields);
    return (struct setting){name, field_text(fields)};
}

void read_property(struct stream *stream, struct fields *fields) {
    struct image *image = stream_image(stream);
    struct process *process = &stream->reader->profile->processes.items[image->process];
    struct setting property = field_setting(fields);
    image->is_go |= !strcmp(property.name, "runtime") && !strcmp(property.value, "go");
    image->is_outside |=
        !strcmp(property.name, "recorded_from") && !strcmp(property.value, "outside");
    if (!strcmp(property.name, "found_at"))
        image->found_at_ns = lesser(strtoull(property.value, NULL, 10), FIELD_MOST_NS);
    if (!fields->is_damaged && !process->has_rank && strcmp(property.name, "rank") == 0)
        process->has_rank = text_parse_rank(property.value, &process->rank);
}

static void note_setting(struct reader *reader, struct setting setting) {
    enum { FIRST_VALUE, CHANGE };
    struct profile *profile = reader->profile;
    uint64_t key = text_key(setting.name);
    uint32_t first = map_get(&reader->setting_index, key, FIRST_VALUE);
    if (first == NONE && profile->settings.count < MOST_SETTINGS)
        *map_slot(&reader->setting_index, key, FIRST_VALUE) =
            ARRAY_PUSH(&profile->settings, setting);
    if (first == NONE || profile->settings.items[first].value == setting.value)
        return;
    uint32_t *change = map_slot(&reader->setting_index, key, CHANGE);
    if (*change == NONE)
        *change = ARRAY_PUSH(&profile->changed_settings, setting.name);
}

static bool says(struct setting setting, const char *name, const char *value) {
    return strcmp(setting.name, name) == 0 && strcasecmp(setting.value, value) == 0;
}

static uint32_t find_setup(struct reader *reader, struct setup setup) {
    uint64_t traits = setup.hz << 5 | (uint64_t)setup.ignores_tables << 4 |
                      (uint64_t)setup.mode << 2 | (uint64_t)setup.is_labels_only << 1 |
                      setup.is_timer_only;
    uint32_t *index = map_slot(&reader->setup_index, traits, setup.tick_ns);
    if (*index == NONE)
        *index = ARRAY_PUSH(&reader->profile->setups, setup);
    return *index;
}

void read_recording(struct stream *stream, struct fields *fields) {
    struct reader *reader = stream->reader;
    struct setup setup = {0};
    struct setting settings[MOST_SETTINGS];
    field_ns(fields); // start_at
    uint64_t mode = field_number(fields);
    setup.mode = mode <= LOG_MODE_NO_TIME ? (enum log_mode)mode : LOG_MODE_CPU;
    setup.hz = field_id(fields);
    setup.tick_ns = field_ns(fields);
    size_t count = field_count(fields, MOST_SETTINGS);
    for (size_t i = 0; i < count; i++)
        settings[i] = field_setting(fields);
    if (fields->is_damaged)
        return;
    if (reader->options.left_out_modes & 1U << setup.mode) {
        stream->is_left_out = stream_period(stream)->is_left_out = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        setup.is_labels_only |= says(settings[i], "stacks", "labels");
        setup.is_timer_only |= says(settings[i], "clock", "timer");
        setup.ignores_tables |= strcmp(settings[i].name, "unwind") == 0 &&
                                !strstr(settings[i].value, "cfi") &&
                                !says(settings[i], "unwind", "all");
        note_setting(reader, settings[i]);
    }
    if (setup.mode != LOG_MODE_NO_TIME) {
        stream_weighs_time(stream);
        stream->log->modes |= 1U << setup.mode;
    }
    stream->setup = stream_period(stream)->setup = find_setup(reader, setup);
}
