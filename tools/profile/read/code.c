// The records that describe code: modules, names, frames and stacks.
#include <elf.h>
#include <inttypes.h>

#include "profile/read/stream.h"

static void read_path_and_build_id(struct fields *fields, struct module *module) {
    struct byte_span path = field_bytes(fields, LOG_MAX_STRING_BYTES);
    struct byte_span build_id = field_bytes(fields, LOG_MAX_STRING_BYTES);
    module->raw_path = text_raw(path.bytes, path.length);
    module->path = text_from_bytes(path.bytes, path.length);
    module->name = text_from(text_base_name(module->path));
    module->build_id = text_hex(build_id.bytes, build_id.length);
    module->code_path = text_from("");
}

// One file is one module, however many processes loaded it. Code that nothing identifies is shared
// with no other stream.
static uint32_t find_module(struct reader *reader, const struct module *module) {
    bool is_identified =
        module->build_id[0] || module->file_bytes > 0 || !(module->flags & LOG_MODULE_NO_FILE);
    if (!is_identified || (module->flags & LOG_MODULE_GENERATED))
        return ARRAY_PUSH(&reader->profile->modules, *module);
    const char *identity =
        module->build_id[0]
            ? module->build_id
            : text_format("%" PRIu64 " %" PRIu64, module->file_bytes, module->file_mtime_ns);
    uint32_t *index = map_slot(&reader->module_index, text_key(module->path), text_key(identity));
    if (*index == NONE)
        *index = ARRAY_PUSH(&reader->profile->modules, *module);
    struct module *known = &reader->profile->modules.items[*index];
    if (known->end == 0) { // so far known only by its embedded names
        enum module_names names = known->names;
        *known = *module;
        known->names = names;
    }
    return *index;
}

void read_module(struct stream *stream, struct fields *fields) {
    struct module module = {.elf_machine = stream_image(stream)->elf_machine};
    uint32_t id = field_id(fields);
    module.flags = (uint32_t)field_number(fields);
    read_path_and_build_id(fields, &module);
    module.bias = field_number(fields);
    module.start = field_number(fields);
    module.end = field_number(fields);
    module.file_bytes = field_number(fields);
    module.file_mtime_ns = field_number(fields);
    if (id == 0)
        fields_damage(fields);
    if (!fields->is_damaged)
        *map_slot(&stream->ids, ID_MODULE, id) = find_module(stream->reader, &module);
}

// Returns NONE for an id that was never defined. Id 0 is the stream's code outside all modules.
static uint32_t stream_module(struct stream *stream, uint32_t id) {
    uint32_t module = map_get(&stream->ids, ID_MODULE, id);
    if (module == NONE && id == 0) {
        const char *name = text_from("[generated]"), *empty = text_from("");
        struct module outside = {.path = name,
                                 .raw_path = name,
                                 .name = name,
                                 .build_id = empty,
                                 .code_path = empty,
                                 .flags = LOG_MODULE_NO_FILE | LOG_MODULE_GENERATED,
                                 .elf_machine = stream_image(stream)->elf_machine,
                                 .end = UINT64_MAX};
        module = *map_slot(&stream->ids, ID_MODULE, 0) = find_module(stream->reader, &outside);
    }
    stream->log->undefined_ids += module == NONE;
    return module;
}

void read_symbol(struct stream *stream, struct fields *fields) {
    struct logged_symbol symbol;
    uint32_t module_id = field_id(fields);
    symbol.address = field_number(fields);
    symbol.bytes = field_number(fields);
    symbol.name = field_text(fields);
    if (fields->is_damaged || !symbol.name[0])
        return;
    symbol.module = stream_module(stream, module_id);
    if (stream_image(stream)->elf_machine == EM_ARM) // bit 0 only says that the code is Thumb
        symbol.address &= ~UINT64_C(1);
    if (symbol.module != NONE)
        ARRAY_PUSH(&stream->reader->recording->symbols, symbol);
}

static void define_frame(struct stream *stream, uint32_t id, uint32_t raw_frame) {
    if (id - 1 < stream->first_frames.count)
        stream->first_frames.items[id - 1] = raw_frame;
    else if (id - 1 == stream->first_frames.count)
        ARRAY_PUSH(&stream->first_frames, raw_frame);
    else
        *map_slot(&stream->ids, ID_FRAME, id) = raw_frame;
}

// Returns NONE, and counts the damage, for an id that was never defined.
static inline uint32_t stream_frame(struct stream *stream, uint32_t id) {
    if (id - 1 < stream->first_frames.count)
        return stream->first_frames.items[id - 1];
    uint32_t raw_frame = map_get(&stream->ids, ID_FRAME, id);
    stream->log->undefined_ids += raw_frame == NONE;
    return raw_frame;
}

uint32_t stream_code_site(struct stream *stream, uint32_t id) {
    uint32_t site = id ? raw_frame_site(stream_frame(stream, id)) : NONE;
    return site != NONE && stream->reader->recording->sites.items[site].module != NONE ? site
                                                                                       : NONE;
}

void read_code_frame(struct stream *stream, struct fields *fields) {
    uint32_t id = field_id(fields);
    uint32_t module_id = field_id(fields);
    uint64_t address = field_number(fields);
    bool is_return_address = field_number(fields) && address > 0;
    bool is_guess = field_number(fields) == LOG_TRUST_SCAN;
    uint64_t function_offset = field_number(fields);
    uint32_t module = fields->is_damaged ? NONE : stream_module(stream, module_id);
    if (module == NONE)
        return;
    struct recording *recording = stream->reader->recording;
    uint32_t index = recording_code_site(recording, module, address - is_return_address);
    struct site *site = &recording->sites.items[index];
    site->is_return_address |= is_return_address;
    if (function_offset > 0 && function_offset - 1 <= address && !site->has_function_start) {
        site->has_function_start = true;
        site->function_start = address - (function_offset - 1);
    }
    define_frame(stream, id, index | (is_guess ? RAW_FRAME_IS_GUESS : 0));
}

void read_label_frame(struct stream *stream, struct fields *fields) {
    struct recording *recording = stream->reader->recording;
    struct place label;
    uint32_t id = field_id(fields);
    label.symbol = field_text(fields);
    label.file = label.declared_file = field_text(fields);
    label.line = label.declared_line = field_id(fields);
    uint8_t flags = (uint8_t)field_number(fields);
    uint32_t site_id = field_id(fields);
    uint32_t first_line = field_id(fields);
    if (fields->is_damaged)
        return;
    if (!label.symbol[0])
        label.symbol = text_from("[unnamed label]");
    if (flags & LOG_LABEL_SUBJECT) {
        define_frame(stream, id, recording_subject_site(recording, label.symbol));
        return;
    }
    uint32_t pushed_at = site_id ? raw_frame_site(stream_frame(stream, site_id)) : NONE;
    define_frame(stream, id, recording_label_site(recording, label, flags, first_line, pushed_at));
}

struct defined_stack *stream_stack(struct stream *stream, uint32_t id) {
    if (id == 0)
        return NULL;
    struct defined_stack *stack = stack_ids_find(&stream->stacks, id);
    stream->log->undefined_ids += stack == NULL;
    return stack;
}

void read_stack(struct stream *stream, struct fields *fields) {
    struct recording *recording = stream->reader->recording;
    uint64_t id = field_id(fields);
    uint32_t parent_id = field_id(fields);
    size_t count = field_count(fields, LOG_MAX_STACK_DEPTH);
    const struct defined_stack *parent = stream_stack(stream, parent_id);
    uint32_t stack = parent ? parent->stack : NONE;
    struct defined_stack run = {.depth = parent ? parent->depth + 1 : 1,
                                .is_cut = parent ? parent->is_cut : parent_id != 0};
    if (id == 0 || id + count - 1 > UINT32_MAX || run.depth - 1 + count > LOG_MAX_STACK_DEPTH)
        fields_damage(fields);
    if (id != stream->stacks.unbroken_count + UINT64_C(1)) // each of these ids goes into a map
        stream->log->effort += 2 * (uint64_t)count;
    uint32_t run_length = 0;
    for (; count > 0; count--, run_length++) {
        uint32_t frame_id = field_id(fields);
        if (fields->is_damaged)
            break;
        stack = trie_child(&recording->stacks, stack, stream_frame(stream, frame_id));
        if (stack == run.stack + run_length)
            continue;
        stack_ids_define(&stream->stacks, (uint32_t)id, run_length, run);
        id += run_length;
        run.depth += run_length;
        run.stack = stack;
        run_length = 0;
    }
    stack_ids_define(&stream->stacks, (uint32_t)id, run_length, run);
}

void read_named_module(struct stream *stream, struct fields *fields) {
    static const enum module_names names_of_source[] = {[LOG_NAMES_EXPORTED] = NAMES_EXPORTED,
                                                        [LOG_NAMES_SYMBOLS] = NAMES_SYMBOLS,
                                                        [LOG_NAMES_LINES] = NAMES_LINES};
    struct module module = {0};
    read_path_and_build_id(fields, &module);
    module.file_bytes = field_number(fields);
    module.file_mtime_ns = field_number(fields);
    uint64_t source = field_number(fields);
    stream->named_module = fields->is_damaged ? NONE : find_module(stream->reader, &module);
    if (stream->named_module == NONE)
        return;
    enum module_names names =
        source < COUNT_OF(names_of_source) ? names_of_source[source] : NAMES_SYMBOLS;
    struct module *known = &stream->reader->profile->modules.items[stream->named_module];
    if (known->names < names)
        known->names = names;
}

// `caller` is the address of the call for a NAMED_COPY, and otherwise NULL.
static void read_names(struct stream *stream, struct fields *fields, uint32_t module,
                       const uint64_t *caller) {
    uint64_t address = field_number(fields);
    uint64_t function_start = field_number(fields);
    place_array chain = {0};
    for (size_t left = field_count(fields, LOG_MAX_INLINE_DEPTH); left > 0; left--) {
        struct place place;
        place.symbol = field_text(fields);
        place.file = field_text(fields);
        place.line = field_id(fields);
        place.declared_file = field_text(fields);
        place.declared_line = field_id(fields);
        ARRAY_PUSH(&chain, place);
    }
    const char *origin = field_text(fields);
    if (module == NONE)
        fields_damage(fields);
    if (!fields->is_damaged) {
        struct recording *recording = stream->reader->recording;
        uint32_t index = recording_code_site(recording, module, address);
        if (caller)
            index = recording_copy_site(recording, index,
                                        recording_code_site(recording, module, *caller));
        struct site *site = &recording->sites.items[index];
        site->is_embedded = true;
        if (chain.count > 0) {
            site->function_start = function_start;
            site->has_function_start = true;
            site->origin = origin;
            recording_name_site(recording, index, &chain);
        }
    }
    free(chain.items);
}

void read_lines(struct stream *stream, struct fields *fields) {
    uint32_t id = field_id(fields);
    uint32_t module = fields->is_damaged ? NONE : stream_module(stream, id);
    if (module != NONE)
        read_names(stream, fields, module, NULL);
}

void read_named_address(struct stream *stream, struct fields *fields) {
    read_names(stream, fields, stream->named_module, NULL);
}

void read_named_copy(struct stream *stream, struct fields *fields) {
    uint64_t caller = field_number(fields);
    read_names(stream, fields, stream->named_module, &caller);
}
