#include "top/definitions.h"

#include "common/log/table_sizes.h"

enum { SMALLEST_SWEPT_BYTES = 64 << 10, MOST_NOTICES = 8 };

// With a margin for other writers. A sample of a forgotten stack counts as cut.
enum { KEPT_STACKS = 2 * REMEMBERED_STACKS, KEPT_FRAMES = 2 * REMEMBERED_FRAMES };

// A sweep goes from the last record to the first, since a record refers only to earlier ones.
struct sweep {
    struct map marks;        // (enum mark, id)
    struct map symbol_bytes; // (module, address) -> the most that a later symbol there covers
    uint64_t stack_count, code_count, label_count, notice_count;
    bool keeps_all_frames; // which spares it a mark for each frame of each stack
};

enum mark { STACK_NEEDED, FRAME_NEEDED, THREAD_ENDED, THREAD_NAMED, WAIT_SEEN };

static bool is_marked(const struct sweep *sweep, enum mark mark, uint64_t id) {
    return map_get(&sweep->marks, mark, id) != NONE;
}

// Returns whether the mark is new.
static bool set_mark(struct sweep *sweep, enum mark mark, uint64_t id) {
    uint32_t *slot = map_slot(&sweep->marks, mark, id);
    bool is_new = *slot == NONE;
    *slot = 0;
    return is_new;
}

static bool keeps_stack(struct sweep *sweep, struct fields *fields) {
    uint64_t first_id = field_id(fields), parent = field_id(fields);
    size_t count = field_count(fields, LOG_MAX_STACK_DEPTH);
    bool is_needed = sweep->stack_count < KEPT_STACKS;
    sweep->stack_count += greater(count, 1);
    for (size_t i = 0; i < count && !is_needed; i++)
        is_needed = is_marked(sweep, STACK_NEEDED, first_id + i);
    if (!is_needed)
        return false;
    set_mark(sweep, STACK_NEEDED, parent);
    for (size_t i = 0; i < count && !sweep->keeps_all_frames; i++)
        set_mark(sweep, FRAME_NEEDED, field_id(fields));
    return true;
}

static bool keeps_label(struct sweep *sweep, struct fields *fields) {
    uint32_t id = field_id(fields);
    if (sweep->label_count++ >= KEPT_FRAMES && !is_marked(sweep, FRAME_NEEDED, id))
        return false;
    field_bytes(fields, LOG_MAX_STRING_BYTES); // name
    field_bytes(fields, LOG_MAX_STRING_BYTES); // file
    field_number(fields);                      // line
    field_number(fields);                      // flags
    set_mark(sweep, FRAME_NEEDED, field_id(fields));
    return true;
}

// A recorder names a function again whenever it has forgotten its frames, and so does a compiler
// that uses an address again.
static bool keeps_symbol(struct sweep *sweep, struct fields *fields) {
    uint64_t module = field_id(fields), address = field_number(fields);
    uint32_t bytes = (uint32_t)lesser(field_number(fields), NONE - 1);
    uint32_t *later_bytes = map_slot(&sweep->symbol_bytes, module, address);
    if (*later_bytes != NONE && *later_bytes >= bytes)
        return false;
    *later_bytes = bytes;
    return true;
}

static bool keeps_wait(struct sweep *sweep, struct fields *fields) {
    struct sample_head sample = records_read_sample(fields, &(uint64_t){0});
    if (is_marked(sweep, THREAD_ENDED, sample.thread) || !set_mark(sweep, WAIT_SEEN, sample.thread))
        return false;
    set_mark(sweep, STACK_NEEDED, sample.stack);
    return true;
}

static bool keeps(struct sweep *sweep, struct record *record) {
    struct fields *fields = &record->fields;
    switch (record->kind) {
    case LOG_RECORD_STACK:
        return keeps_stack(sweep, fields);
    case LOG_RECORD_CODE_FRAME:
        return sweep->code_count++ < KEPT_FRAMES ||
               is_marked(sweep, FRAME_NEEDED, field_id(fields));
    case LOG_RECORD_LABEL_FRAME:
        return keeps_label(sweep, fields);
    case LOG_RECORD_SYMBOL:
        return keeps_symbol(sweep, fields);
    case LOG_RECORD_SAMPLE:
        return keeps_wait(sweep, fields);
    case LOG_RECORD_THREAD_TIME:
        set_mark(sweep, THREAD_ENDED, field_id(fields));
        return false;
    case LOG_RECORD_THREAD: {
        uint32_t id = field_id(fields);
        return !is_marked(sweep, THREAD_ENDED, id) && set_mark(sweep, THREAD_NAMED, id);
    }
    case LOG_RECORD_NOTICE:
        return sweep->notice_count++ < MOST_NOTICES;
    default:
        return true;
    }
}

static struct record record_at(const byte_array *records, uint32_t offset) {
    struct fields rest = records_in(records);
    struct record record = {0};
    rest.at += offset;
    records_next(&rest, &record);
    return record;
}

// Takes `marks` over.
static void sweep_records(byte_array *records, struct map marks) {
    ARRAY(uint32_t) offsets = {0};
    struct fields payload = records_in(records);
    uint64_t frame_count = 0;
    for (struct record record; records_next(&payload, &record);) {
        ARRAY_PUSH(&offsets, (uint32_t)(record.whole.bytes - records->items));
        frame_count +=
            record.kind == LOG_RECORD_CODE_FRAME || record.kind == LOG_RECORD_LABEL_FRAME;
    }
    struct sweep sweep = {.marks = marks, .keeps_all_frames = frame_count <= KEPT_FRAMES};
    for (uint32_t i = offsets.count; i-- > 0;) {
        struct record record = record_at(records, offsets.items[i]);
        if (!keeps(&sweep, &record))
            offsets.items[i] = NONE;
    }
    byte_array kept = {0};
    ARRAY_FOR_EACH(offset, &offsets)
        if (*offset != NONE)
            records_append(&kept, record_at(records, *offset).whole);
    free(records->items);
    *records = kept;
    map_deinit(&sweep.marks);
    map_deinit(&sweep.symbol_bytes);
    free(offsets.items);
}

static bool says_thread_ended(struct fields fields) {
    field_id(&fields);
    field_ns(&fields); // read_at
    field_ns(&fields); // cpu_ns
    return field_number(&fields);
}

static void note_stacks(struct definitions *self, struct fields fields) {
    uint64_t first_id = field_id(&fields);
    field_id(&fields); // parent
    self->stack_end =
        greater(self->stack_end, first_id + field_count(&fields, LOG_MAX_STACK_DEPTH));
}

// A young stack is kept for a good while anyway. Were it marked, each sweep would keep all that has
// come since the last one.
static void note_use(struct definitions *self, uint64_t stack) {
    if (stack + REMEMBERED_STACKS < self->stack_end)
        *map_slot(&self->marks, STACK_NEEDED, stack) = 0;
}

void definitions_add(struct definitions *self, const byte_array *payload) {
    struct fields rest = records_in(payload);
    uint64_t sample_at_ns = 0;
    for (struct record record; records_next(&rest, &record);) {
        if (record.kind == LOG_RECORD_STACK)
            note_stacks(self, record.fields);
        if (record.kind == LOG_RECORD_SAMPLE) {
            struct sample_head sample = records_read_sample(&record.fields, &sample_at_ns);
            note_use(self, sample.stack);
            if (!record.fields.is_damaged && sample.clock == LOG_CLOCK_WALL)
                records_append_new(&self->records, LOG_RECORD_SAMPLE, sample.thread,
                                   log_zigzag((int64_t)sample_at_ns), sample.after_time);
        } else if (record.kind == LOG_RECORD_THREAD_TIME ? says_thread_ended(record.fields)
                                                         : record.kind != LOG_RECORD_LOST) {
            records_append(&self->records, record.whole);
        }
    }
    if (self->records.count > 2 * (uint64_t)self->swept_bytes + SMALLEST_SWEPT_BYTES ||
        self->marks.count > KEPT_STACKS) {
        sweep_records(&self->records, self->marks);
        self->marks = (struct map){0};
        self->swept_bytes = self->records.count;
    }
}

void definitions_deinit(struct definitions *self) {
    free(self->records.items);
    map_deinit(&self->marks);
}
