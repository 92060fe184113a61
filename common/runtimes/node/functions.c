// A function's name, its file and its first line.
#include "common/runtimes/node/reader.h"

enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SCRIPT_LINE_OFFSET = 24, SCRIPT_NUMBER = 64 };
enum { SCRIPT_TO_NUMBER = 20 }; // in a function, from its script to its number in that script

static int hex_value(char digit) {
    return digit >= '0' && digit <= '9'   ? digit - '0'
           : digit >= 'A' && digit <= 'F' ? digit - 'A' + 10
                                          : -1;
}

// An ES module is named by its URL.
static void turn_url_into_path(char *texts, struct runtime_text *file) {
    static const char scheme[] = "file://";
    char *text = texts + file->at;
    size_t from = 0, to = 0;
    for (; scheme[from]; from++)
        if (from == file->bytes || text[from] != scheme[from])
            return;
    for (; from < file->bytes && text[from] != '?' && text[from] != '#'; from++) {
        bool is_escape = text[from] == '%' && from + 2 < file->bytes &&
                         hex_value(text[from + 1]) >= 0 && hex_value(text[from + 2]) >= 0;
        text[to++] = (char)(is_escape ? 16 * hex_value(text[from + 1]) + hex_value(text[from + 2])
                                      : text[from]);
        from += is_escape ? 2 : 0;
    }
    file->bytes = (uint16_t)to;
}

static bool has_room(struct node_reader *reader) {
    reader->reading->is_cut |= !runtime_reading_has_room(reader->reading);
    return !reader->reading->is_cut;
}

// Each worker thread numbers its scripts anew, and may get the memory of one that has ended.
static uintptr_t thread_mark(struct node_reader *reader) {
    _Atomic uintptr_t *state = &reader->reading->thread->state;
    uintptr_t mark = atomic_load_explicit(state, memory_order_relaxed);
    if (mark == 0) {
        mark = (uintptr_t)hash_number((uintptr_t)reader->memo, reader->memo->read_number) | 1;
        atomic_store_explicit(state, mark, memory_order_relaxed);
    }
    return mark;
}

static const struct node_script *find_script(struct node_reader *reader, uintptr_t address) {
    struct node_memo *memo = reader->memo;
    struct node_script *script = &memo->scripts[hash_number(0, address) % KNOWN_NODE_SCRIPTS];
    if (script->read_number == memo->read_number && script->address == address)
        return script;
    script->read_number = 0;
    struct node_object object;
    if (node_load(reader, address, SCRIPT_NUMBER + SLOT_BYTES, &object) !=
            reader->published->script_type ||
        !has_room(reader))
        return NULL;
    if (!node_add_string(reader, word_in(object.bytes, SCRIPT_NAME), &script->file))
        script->file = node_add_text(reader, "[file not read]");
    if (script->file.bytes == 0)
        script->file = node_add_text(reader, "[eval]");
    turn_url_into_path(reader->reading->text, &script->file);
    script->source = word_in(object.bytes, SCRIPT_SOURCE);
    script->first_line = node_integer(word_in(object.bytes, SCRIPT_LINE_OFFSET)) + 1;
    uint64_t hash = hash_number(hash_number(thread_mark(reader), address),
                                word_in(object.bytes, SCRIPT_NUMBER));
    hash = hash_number(hash, node_string_length(reader, script->source));
    script->fingerprint =
        hash_bytes(hash, reader->reading->text + script->file.at, script->file.bytes);
    script->address = address;
    script->read_number = memo->read_number;
    return script;
}

// A function's scope lists its variables, then its own name, a number, and the name that was
// inferred from what it is assigned to. The scope of a whole script has no such names.
static bool read_scope(struct node_reader *reader, uintptr_t slot, struct node_function *function) {
    enum { LOCAL_COUNT = 24, MOST_LISTED_NAMES = 74, HAS_INFERRED_NAME = 1 << 14 };
    enum { OWN_NAME = 0, INFERRED_NAME = 2 * SLOT_BYTES, POSITION = 3 * SLOT_BYTES };
    const struct node_version *version = reader->version;
    struct node_object scope;
    if (node_load(reader, slot, version->scope_locals, &scope) != reader->published->scope_type)
        return false;
    function->position = 0;
    function->name.bytes = 0;
    if (int_in(scope.bytes, version->scope_flags) & HAS_INFERRED_NAME) {
        uintptr_t count = node_integer(word_in(scope.bytes, LOCAL_COUNT));
        uintptr_t names = scope.address + version->scope_locals +
                          (count + (count > MOST_LISTED_NAMES ? 1 : count)) * SLOT_BYTES;
        const uint8_t *found = snapshot_peek(reader->snapshot, names, POSITION + SLOT_BYTES);
        if (!found)
            return false;
        uintptr_t own = word_in(found, OWN_NAME), inferred = word_in(found, INFERRED_NAME);
        function->position =
            node_integer(version->scope_position ? word_in(scope.bytes, version->scope_position)
                                                 : word_in(found, POSITION));
        if (!node_add_string(reader, node_string_length(reader, own) ? own : inferred,
                             &function->name))
            return false;
    }
    if (function->name.bytes == 0)
        function->name = node_add_text(reader, function->position ? "(anonymous)" : "(top level)");
    return true;
}

// A script numbers its functions, so the same number in the same script has the same name.
static bool describe(struct node_reader *reader, const struct node_object *shared,
                     const struct node_script *script, struct node_function *function) {
    const struct node_version *version = reader->version;
    uintptr_t scope = word_in(shared->bytes, version->shared_scope);
    uint64_t fingerprint =
        hash_number(hash_number(script->fingerprint, scope),
                    int_in(shared->bytes, version->shared_script + (size_t)SCRIPT_TO_NUMBER));
    if (function->fingerprint == fingerprint) {
        function->name = node_add_text(reader, function->kept_name);
        return true;
    }
    function->fingerprint = 0;
    if (!read_scope(reader, scope, function))
        return false;
    function->first_line = node_line_of(reader, script, function->position);
    if (function->first_line == 0 || function->name.bytes >= sizeof function->kept_name)
        return true;
    volatile char *kept = function->kept_name; // so that the compiler calls no memcpy
    for (size_t i = 0; i < function->name.bytes; i++)
        kept[i] = reader->reading->text[function->name.at + i];
    kept[function->name.bytes] = '\0';
    function->fingerprint = fingerprint;
    return true;
}

static const struct node_function *find_function(struct node_reader *reader, uintptr_t address) {
    enum { DEBUG_INFO_SCRIPT = 24 };
    struct node_memo *memo = reader->memo;
    struct node_function *function =
        &memo->functions[hash_number(0, address) % KNOWN_NODE_FUNCTIONS];
    if (function->read_number == memo->read_number && function->address == address)
        return function;
    function->read_number = 0;
    struct node_object shared;
    size_t bytes = reader->version->shared_script + (size_t)SCRIPT_TO_NUMBER + sizeof(uint32_t);
    if (node_load(reader, address, bytes, &shared) != reader->published->shared_type)
        return NULL;
    function->script = word_in(shared.bytes, reader->version->shared_script);
    const struct node_script *script = find_script(reader, function->script);
    // Older versions put a record in between, for the debugger and for coverage.
    if (!script && node_is_pointer(function->script) && reader->version->major < 12) {
        function->script =
            snapshot_word(reader->snapshot, function->script - 1 + DEBUG_INFO_SCRIPT);
        script = find_script(reader, function->script);
    }
    if (!script || !has_room(reader) || !describe(reader, &shared, script, function))
        return NULL;
    function->address = address;
    function->read_number = memo->read_number;
    return function;
}

uint64_t node_function_key(struct node_reader *reader, uintptr_t shared) {
    const struct node_function *function = find_function(reader, shared);
    const struct node_script *script = function ? find_script(reader, function->script) : NULL;
    return script ? hash_number(~script->fingerprint, function->position) : 0;
}

bool node_add_function(struct node_reader *reader, uintptr_t shared, uint64_t position,
                       uintptr_t anchor) {
    const struct node_function *function = find_function(reader, shared);
    const struct node_script *script = function ? find_script(reader, function->script) : NULL;
    if (!script || !has_room(reader))
        return false;
    uint32_t character = node_position_character(position);
    reader->reading->frames[reader->reading->count++] =
        (struct runtime_frame){anchor, character ? node_line_of(reader, script, character - 1) : 0,
                               function->first_line, function->name, script->file};
    return true;
}

void node_add_note(struct node_reader *reader, const char *name, uintptr_t anchor) {
    if (has_room(reader))
        reader->reading->frames[reader->reading->count++] =
            (struct runtime_frame){anchor, 0, 0, node_add_text(reader, name), {0, 0}};
}
