#include "recorder/stacks/stack_table.h"

#include <sys/param.h>

#include "common/hash.h"
#include "common/log/table_sizes.h"
#include "recorder/modules/image_symbols.h"

enum { FRAMES_PER_RECORD = 4096 };

// A frame in this module has been defined, and its address is its id.
static const struct unwind_module defined_module;

struct unwind_frame stack_table_defined(uint32_t id) {
    return (struct unwind_frame){.address = id, .module = &defined_module};
}

void stack_table_init(struct stack_table *table, struct stream *stream, struct modules *modules,
                      struct generated_code *generated) {
    table->stream = stream;
    table->modules = modules;
    table->generated = generated;
    // At 16 bytes an entry, these bound the tables to 6 MiB.
    table->label_ids.most_entries = table->frame_ids.most_entries = REMEMBERED_FRAMES;
    table->stack_ids.most_entries = REMEMBERED_STACKS;
}

static uint32_t manner_of(const struct unwind_frame *frame) {
    return (uint32_t)frame->trust << 1 | frame->is_return_address;
}

struct code_place stack_table_place_of(struct modules *modules, const struct unwind_frame *frame) {
    struct image *image = frame->module ? modules_image_of(modules, frame->module) : NULL;
    return (struct code_place){image, frame->address - (image ? frame->module->bias : 0),
                               frame->trust, frame->is_return_address};
}

uint32_t stack_table_code(struct stack_table *table, struct code_place place) {
    enum { MANNER_BITS = 4 };
    struct image *image = place.image;
    uintptr_t address = place.address;
    uintptr_t inside = address - place.is_return_address;
    uint32_t module = image ? images_log_id(image) : generated_code_use(table->generated, inside);
    uint32_t key = module << MANNER_BITS | (uint32_t)place.trust << 1 | place.is_return_address;
    uint32_t id = intern_find(&table->frame_ids, address, key);
    if (id)
        return id;

    uintptr_t function = address + 1;
    if (image) {
        image_symbols_note_frame(image, inside);
        if (!unwind_tables_function_start(image->tables, inside, &function))
            function = address + 1;
    }
    id = ++table->last_frame_id;
    intern_add(&table->frame_ids, address, key, id);
    RECORD(table->stream, LOG_RECORD_CODE_FRAME, id, module, address, place.is_return_address,
           place.trust, address + 1 - function);
    return id;
}

uint32_t stack_table_frame(struct stack_table *table, const struct unwind_frame *frame) {
    return frame->module == &defined_module
               ? (uint32_t)frame->address
               : stack_table_code(table, stack_table_place_of(table->modules, frame));
}

uint64_t label_name_hash(const struct label_name *name) {
    uint64_t hash = hash_number(hash_number(name->flags, (uint64_t)name->line << 32),
                                (uint64_t)name->first_line << 32 | name->name_bytes);
    return hash_name(hash, name->text, name->name_bytes + name->file_bytes);
}

uint32_t stack_table_label(struct stack_table *table, const struct label_name *name,
                           uint32_t site_id) {
    uint64_t hash = label_name_hash(name);
    uint32_t id = intern_find(&table->label_ids, hash, site_id);
    if (!id) {
        id = ++table->last_frame_id;
        intern_add(&table->label_ids, hash, site_id, id);
        record_begin(table->stream, LOG_RECORD_LABEL_FRAME);
        record_number(table->stream, id);
        record_bytes(table->stream, name->text, name->name_bytes);
        record_bytes(table->stream, name->text + name->name_bytes, name->file_bytes);
        record_number(table->stream, name->line);
        record_number(table->stream, name->flags);
        record_number(table->stream, site_id);
        if (name->first_line)
            record_number(table->stream, name->first_line);
        record_end(table->stream);
    }
    return id;
}

// New stacks, each of which extends the one before.
struct chain {
    uint32_t parent, count;
    uint32_t frames[FRAMES_PER_RECORD];
};

static void log_chain(struct stack_table *table, struct chain *chain) {
    if (chain->count == 0)
        return;
    record_begin(table->stream, LOG_RECORD_STACK);
    record_number(table->stream, table->last_stack_id + 1 - chain->count);
    record_number(table->stream, chain->parent);
    record_number(table->stream, chain->count);
    for (uint32_t i = 0; i < chain->count; i++)
        record_number(table->stream, chain->frames[i]);
    record_end(table->stream);
    chain->count = 0;
}

static uint32_t extend(struct stack_table *table, struct chain *chain, uint32_t parent,
                       uint32_t frame) {
    uint32_t id = chain->count == 0 ? intern_find(&table->stack_ids, parent, frame) : 0;
    if (id)
        return id;
    if (chain->count == FRAMES_PER_RECORD)
        log_chain(table, chain);
    if (chain->count == 0)
        chain->parent = parent;
    chain->frames[chain->count++] = frame;
    intern_add(&table->stack_ids, parent, frame, ++table->last_stack_id);
    return table->last_stack_id;
}

uint32_t stack_table_extend(struct stack_table *table, uint32_t parent, uint32_t frame_id) {
    struct chain chain;
    chain.count = 0;
    uint32_t id = extend(table, &chain, parent, frame_id);
    log_chain(table, &chain);
    return id;
}

static bool is_same(const struct remembered *known, const struct unwind_frame *frame) {
    // Generated code may have been replaced at the same address.
    return known->module && known->address == frame->address && known->module == frame->module &&
           known->manner == manner_of(frame);
}

uint32_t stack_table_intern(struct stack_table *table, const struct unwind_frame *frames,
                            size_t count) {
    size_t depth = 0;
    while (depth < MIN(count, table->previous_depth) &&
           is_same(&table->previous[depth], &frames[count - 1 - depth]))
        depth++;
    uint32_t id = depth > 0 ? table->previous[depth - 1].stack_id : 0;
    struct chain chain;
    chain.count = 0;
    for (; depth < count; depth++) {
        const struct unwind_frame *frame = &frames[count - 1 - depth];
        bool is_stable = frame->module == &defined_module ||
                         (frame->module && modules_image_of(table->modules, frame->module));
        id = extend(table, &chain, id, stack_table_frame(table, frame));
        if (depth < REMEMBERED_DEPTH)
            table->previous[depth] = (struct remembered){
                frame->address, is_stable ? frame->module : NULL, manner_of(frame), id};
    }
    log_chain(table, &chain);
    table->previous_depth = MIN(count, REMEMBERED_DEPTH);
    return id;
}

void stack_table_clear(struct stack_table *table) {
    intern_clear(&table->label_ids);
    intern_clear(&table->frame_ids);
    intern_clear(&table->stack_ids);
    table->last_frame_id = table->last_stack_id = 0;
    table->previous_depth = 0;
}
