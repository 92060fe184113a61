#include "recorder/runtimes/java/methods.h"

#include "common/cursor.h"
#include "common/hash.h"

enum { MOST_SYMBOL_BYTES = 400, MOST_LINE_TABLE_BYTES = 8192, HAS_LINE_TABLE = 1 };

struct known_method {
    const struct jvm_function *function;
    uint64_t identity;
    struct jvm_proof proof;
};

// The way from a method to its class loader.
struct chain {
    uintptr_t body, pool, class, loader, pool_cache;
    uint16_t name_index, file_index, code_bytes;
    uint32_t body_words;
    bool has_lines;
};

static bool read_chain(const struct jvm *jvm, uintptr_t method, struct chain *chain) {
    struct jvm_object object;
    chain->body = jvm_pointer(jvm, method, JVM_METHOD_BODY);
    if (!chain->body || !jvm_copy(jvm, chain->body, jvm_item(jvm, JVM_BODY_BYTES), &object))
        return false;
    chain->pool = object_word(&object, JVM_BODY_POOL);
    chain->name_index = object_short(&object, JVM_BODY_NAME);
    chain->code_bytes = object_short(&object, JVM_BODY_CODE_BYTES);
    chain->body_words = object_int(&object, JVM_BODY_WORDS);
    chain->has_lines = object_short(&object, JVM_BODY_FLAGS) & HAS_LINE_TABLE;
    if (!jvm_copy(jvm, chain->pool, jvm_item(jvm, JVM_POOL_BYTES), &object))
        return false;
    chain->class = object_word(&object, JVM_POOL_CLASS);
    chain->pool_cache = object_word(&object, JVM_POOL_CACHE);
    chain->file_index =
        jvm->version >= JVM_WITH_FILE_IN_POOL
            ? object_short(&object, JVM_SOURCE_FILE)
            : (uint16_t)jvm_number(jvm, chain->class + jvm_item(jvm, JVM_SOURCE_FILE), 2);
    chain->loader = jvm_pointer(jvm, chain->class, JVM_CLASS_LOADER);
    return chain->loader != 0;
}

// Tells a loader from all that had its address before, or is 0 for a dead one. It begins with two
// handles, which `free` overwrites, and ends with its names and its serial number. The flag before
// the one that the tables show is set when it is unloaded.
static uint64_t identity_of_loader(const struct jvm *jvm, uintptr_t loader) {
    enum { HEAD_BYTES = 2 * sizeof(uintptr_t), TAIL_BYTES = 4 * sizeof(uintptr_t) };
    struct jvm_object object;
    if (!jvm_copy(jvm, loader, jvm_item(jvm, JVM_LOADER_BYTES), &object) ||
        object.size < TAIL_BYTES ||
        object_number(&object, jvm_item(jvm, JVM_LOADER_IS_HIDDEN) - 1, 1))
        return 0;
    return hash_bytes(hash_bytes(loader, object.bytes, HEAD_BYTES),
                      object.bytes + object.size - TAIL_BYTES, TAIL_BYTES) |
           1;
}

// The JVM writes a character beyond 16 bits as two surrogates, of three bytes each. Returns the new
// length.
static size_t join_surrogates(uint8_t *text, size_t bytes) {
    size_t to = 0;
    for (const uint8_t *at = text, *end = text + bytes; at < end;) {
        if (end - at < 6 || at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed ||
            at[4] >> 4 != 0xb) {
            text[to++] = *at++;
            continue;
        }
        uint32_t point = 0x10000 + ((at[1] & 0xfU) << 16 | (at[2] & 0x3fU) << 10 |
                                    (at[4] & 0xfU) << 6 | (at[5] & 0x3fU));
        at += 6;
        text[to++] = (uint8_t)(0xf0 | point >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            text[to++] = (uint8_t)(0x80 | (point >> shift & 0x3f));
    }
    return to;
}

static size_t read_symbol(const struct jvm *jvm, uintptr_t symbol, char *text) {
    size_t length = symbol ? jvm_number(jvm, symbol + jvm_item(jvm, JVM_SYMBOL_LENGTH), 2) : 0;
    length = MIN(length, MOST_SYMBOL_BYTES);
    return length && jvm_read(jvm, text, symbol + jvm_item(jvm, JVM_SYMBOL_TEXT), length)
               ? join_surrogates((uint8_t *)text, length)
               : 0;
}

// The tags are an array of bytes behind their number.
static size_t read_constant(const struct jvm *jvm, uintptr_t pool, size_t index, char *text) {
    enum { TAG_OF_TEXT = 1 };
    uintptr_t tags = jvm_pointer(jvm, pool, JVM_POOL_TAGS);
    if (index >= jvm_int(jvm, tags) ||
        jvm_number(jvm, tags + sizeof(uint32_t) + index, 1) != TAG_OF_TEXT)
        return 0;
    uintptr_t slot = pool + jvm_item(jvm, JVM_POOL_BYTES) + index * sizeof slot;
    return read_symbol(jvm, jvm_word(jvm, slot), text);
}

// A hidden class's name ends in its address, or before Java 15 in a number, new in every run.
static size_t without_address(const char *name, size_t bytes) {
    size_t end = bytes;
    while (end > 0 && name[end - 1] && strchr("0123456789abcdefx", name[end - 1]))
        end--;
    bool has_mark = end > 1 && end < bytes && (name[end - 1] == '+' || name[end - 1] == '/');
    return has_mark && name[end] >= '0' && name[end] <= '9' ? end - 1 : bytes;
}

// "java.util.Map.get", and "java/util/Map.java".
static struct jvm_function *read_names(struct jvm *jvm, const struct chain *chain) {
    char class[MOST_SYMBOL_BYTES], name[MOST_SYMBOL_BYTES], file[MOST_SYMBOL_BYTES];
    size_t class_bytes = without_address(
        class, read_symbol(jvm, jvm_pointer(jvm, chain->class, JVM_CLASS_NAME), class));
    size_t name_bytes = read_constant(jvm, chain->pool, chain->name_index, name);
    size_t file_bytes = read_constant(jvm, chain->pool, chain->file_index, file);
    const char *slash = file_bytes ? memrchr(class, '/', class_bytes) : NULL;
    size_t folder_bytes = slash ? (size_t)(slash + 1 - class) : 0;
    size_t text_bytes = class_bytes + 1 + name_bytes + folder_bytes + file_bytes;
    struct jvm_function *function =
        class_bytes && name_bytes ? jvm_allocate(jvm, sizeof *function + text_bytes) : NULL;
    if (!function)
        return NULL;
    char *at = function->text;
    for (size_t i = 0; i < class_bytes; i++)
        *at++ = (char)(class[i] == '/' ? '.' : class[i]);
    *at++ = '.';
    memcpy(mempcpy(mempcpy(at, name, name_bytes), class, folder_bytes), file, file_bytes);
    function->name_bytes = class_bytes + 1 + name_bytes;
    function->file_bytes = folder_bytes + file_bytes;
    return function;
}

static uint32_t unpack_signed(const struct jvm *jvm, struct cursor *cursor) {
    uint32_t number = jvm_unpack(jvm, cursor);
    return number >> 1 ^ -(number & 1);
}

// A row is a byte with five bits of bytecodes and three of lines, or 0xff and two numbers.
static bool next_line(const struct jvm *jvm, struct cursor *cursor, struct jvm_line *row) {
    uint32_t byte = cursor_byte(cursor);
    row->bytecode += (uint16_t)(byte == 0xff ? unpack_signed(jvm, cursor) : byte >> 3);
    row->line += (uint16_t)(byte == 0xff ? unpack_signed(jvm, cursor) : byte & 7);
    return byte != 0;
}

static void read_lines(struct jvm *jvm, const struct chain *chain, struct jvm_function *function) {
    uint8_t table[MOST_LINE_TABLE_BYTES];
    size_t room = chain->body + chain->body_words * sizeof(uintptr_t) - function->bytecodes.end;
    size_t bytes =
        memory_read(jvm->memory, table, function->bytecodes.end, MIN(room, sizeof table));
    struct cursor cursor = cursor_over(table, bytes);
    struct jvm_line row = {0, 0};
    uint32_t count = 0;
    while (next_line(jvm, &cursor, &row))
        count++;
    struct jvm_line *lines = cursor.has_failed ? NULL : jvm_allocate(jvm, count * sizeof *lines);
    if (!lines)
        return;
    cursor = cursor_over(table, bytes);
    row = (struct jvm_line){0, 0};
    for (uint32_t i = 0; i < count && next_line(jvm, &cursor, &row); i++)
        lines[i] = row;
    function->lines = lines;
    function->line_count = count;
    function->first_line = jvm_methods_line(function, 0);
}

static const struct jvm_function *read_function(struct jvm *jvm, const struct chain *chain) {
    struct jvm_function *function = read_names(jvm, chain);
    if (!function)
        return NULL;
    uintptr_t start = chain->body + jvm_item(jvm, JVM_BODY_BYTES);
    function->bytecodes = (struct address_range){start, start + chain->code_bytes};
    function->pool_cache = chain->pool_cache;
    if (chain->has_lines)
        read_lines(jvm, chain, function);
    return function;
}

// A method lives as long as its loader, so it is the loader whose age counts.
static void read_anew(struct jvm *jvm, uintptr_t address, struct known_method *known) {
    struct known_method former = *known;
    *known = (struct known_method){0};
    struct chain chain;
    uint64_t begun_ns = jvm_now_ns(jvm);
    uint64_t loader = read_chain(jvm, address, &chain) ? identity_of_loader(jvm, chain.loader) : 0;
    uint64_t *loader_ns = loader ? jvm_remembered(jvm, &jvm->loaders, loader, 0, 8) : NULL;
    if (!loader_ns)
        return;
    if (!*loader_ns)
        *loader_ns = jvm_now_ns(jvm);
    uintptr_t parts[] = {chain.body, chain.pool, chain.class, chain.pool_cache, chain.name_index};
    uint64_t identity = hash_bytes(loader, parts, sizeof parts);
    const struct jvm_function *function = former.function;
    if (identity != former.identity) {
        function = read_function(jvm, &chain);
        if (identity_of_loader(jvm, chain.loader) != loader)
            return;
        jvm_ages_look(jvm);
    }
    *known = (struct known_method){
        function, identity, {.first_read_ns = *loader_ns, .last_read_ns = begun_ns}};
}

// A class that an agent redefines keeps its loader, but gets a new pool.
const struct jvm_function *jvm_methods_find(struct jvm *jvm, uintptr_t address,
                                            uintptr_t pool_cache) {
    struct known_method *known = jvm_remembered(jvm, &jvm->methods, address, 0, sizeof *known);
    if (!known)
        return NULL;
    if (known->function && known->function->pool_cache == pool_cache &&
        jvm_ages_can_vouch(jvm, JVM_CLASSES, &known->proof))
        return known->function;
    if (known->proof.last_read_ns <= jvm->ages.sample_ns)
        read_anew(jvm, address, known);
    bool fits = known->function && (!pool_cache || known->function->pool_cache == pool_cache);
    return fits && jvm_ages_prove(jvm, JVM_CLASSES, &known->proof) ? known->function : NULL;
}

uint32_t jvm_methods_line(const struct jvm_function *method, uintptr_t bytecode) {
    if (bytecode == NO_BYTECODE)
        return method->line_count == 1 ? method->first_line : 0;
    struct jvm_line best = {0, 0};
    for (const struct jvm_line *row = method->lines;
         row && row < method->lines + method->line_count; row++)
        if (row->bytecode <= bytecode && row->bytecode >= best.bytecode)
            best = *row;
    return best.line;
}
