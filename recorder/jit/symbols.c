#include "recorder/jit/symbols.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Room for about 100,000 functions.
    MAX_BYTES = 24 << 20,
    // Names that come last, as java's do, must still find room.
    MAX_UNNAMED = 1 << 17,
    // What malloc and the tree add to each range.
    OVERHEAD_BYTES = 48,
    MAX_NAME_BYTES = 4096,
    EH_FRAME_ALIGNMENT = 8,
};

// With no name, it is one byte that has been logged in layer 0.
struct range {
    struct unwind_module code;
    uint32_t name_bytes, eh_frame_bytes;
    uint16_t layer;
    bool is_logged; // the whole range, in its layer
    bool is_in_log; // any of it
    char data[];    // the name, then the .eh_frame
};

static int compare_ranges(const void *left, const void *right) {
    const struct unwind_module *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

// Any range that overlaps this one.
static struct range *find(const struct jit_symbols *symbols, uintptr_t start, uintptr_t end) {
    struct unwind_module wanted = {.start = start, .end = end};
    struct range **found = start < end ? tfind(&wanted, &symbols->ranges, compare_ranges) : NULL;
    return found ? *found : NULL;
}

static size_t cost_of(const struct range *range) {
    return sizeof *range + OVERHEAD_BYTES + range->name_bytes + range->eh_frame_bytes;
}

static struct range *create_range(const struct jit_function *function) {
    size_t name_bytes =
        function->name_bytes < MAX_NAME_BYTES ? function->name_bytes : MAX_NAME_BYTES;
    struct range *range = malloc(sizeof *range + name_bytes + function->eh_frame_bytes);
    if (!range)
        return NULL;
    *range = (struct range){.code = {.start = function->start,
                                     .end = function->start + function->size,
                                     .bias = function->start},
                            .name_bytes = (uint32_t)name_bytes,
                            .eh_frame_bytes = (uint32_t)function->eh_frame_bytes};
    memcpy(range->data, function->name, name_bytes);
    if (function->eh_frame_bytes > 0)
        memcpy(range->data + name_bytes, function->eh_frame, function->eh_frame_bytes);
    return range;
}

static void destroy_range(void *pointer) {
    struct range *range = pointer;
    if (range)
        unwind_tables_destroy(range->code.tables);
    free(range);
}

// Takes the range over, and returns NULL if it had to be destroyed.
static struct range *insert(struct jit_symbols *symbols, struct range *range) {
    if (!range || symbols->bytes + cost_of(range) > MAX_BYTES ||
        !tsearch(range, &symbols->ranges, compare_ranges)) {
        destroy_range(range);
        return NULL;
    }
    symbols->bytes += cost_of(range);
    symbols->unnamed_count += range->name_bytes == 0;
    return range;
}

// What is left of a function keeps its name, but cannot be running.
static void keep_part(struct jit_symbols *symbols, const struct range *old, uintptr_t start,
                      uintptr_t end) {
    if (start >= end)
        return;
    struct jit_function part = {start, end - start, old->data, old->name_bytes, NULL, 0};
    struct range *range = insert(symbols, create_range(&part));
    if (range) {
        range->layer = old->layer;
        range->is_logged = old->is_logged;
        range->is_in_log = old->is_in_log;
    }
}

static void log_part(const struct jit_symbols *symbols, const struct range *name, unsigned layer,
                     const struct unwind_module *part) {
    symbols->log_name(symbols->context, layer, part->start, part->end - part->start, name->data,
                      name->name_bytes);
}

// Cuts the new range out of those that it overlaps, and gives it a layer in which it is alone.
static void make_room(struct jit_symbols *symbols, struct range *range) {
    struct range *old;
    while ((old = find(symbols, range->code.start, range->code.end))) {
        tdelete(old, &symbols->ranges, compare_ranges);
        symbols->bytes -= cost_of(old);
        if (old->name_bytes == 0) {
            symbols->unnamed_count--;
            log_part(symbols, range, 0, &old->code);
            range->is_in_log = true;
        }
        unsigned layer = old->layer + (old->is_in_log ? 1U : 0U);
        if (layer > range->layer)
            range->layer = (uint16_t)(layer < JIT_MAX_LAYERS ? layer : JIT_MAX_LAYERS - 1);
        keep_part(symbols, old, old->code.start, range->code.start);
        keep_part(symbols, old, range->code.end, old->code.end);
        destroy_range(old);
    }
}

static bool is_repeat(const struct range *old, const struct range *range) {
    return old && old->code.start == range->code.start && old->code.end == range->code.end &&
           old->name_bytes == range->name_bytes && range->eh_frame_bytes == 0 &&
           memcmp(old->data, range->data, range->name_bytes) == 0;
}

void jit_symbols_add(struct jit_symbols *symbols, const struct jit_function *function) {
    if (function->size == 0 || function->size > UINTPTR_MAX - function->start ||
        function->name_bytes == 0)
        return;
    struct range *range = create_range(function);
    if (range && is_repeat(find(symbols, range->code.start, range->code.end), range)) {
        destroy_range(range);
        return;
    }
    if (range)
        make_room(symbols, range);
    symbols->dropped_count += !insert(symbols, range);
}

void jit_symbols_move(struct jit_symbols *symbols, uintptr_t from, uintptr_t to, uintptr_t size) {
    const struct range *old = find(symbols, from, from + 1);
    if (old && old->code.start == from)
        jit_symbols_add(symbols,
                        &(struct jit_function){to, size, old->data, old->name_bytes,
                                               (const uint8_t *)old->data + old->name_bytes,
                                               old->eh_frame_bytes});
}

bool jit_symbols_has_name(const struct jit_symbols *symbols, uintptr_t address) {
    const struct range *range = find(symbols, address, address + 1);
    return range && range->name_bytes > 0;
}

const struct unwind_module *jit_symbols_module(struct jit_symbols *symbols, uintptr_t address) {
    struct range *range = find(symbols, address, address + 1);
    if (!range || range->eh_frame_bytes == 0)
        return NULL;
    if (!range->code.tables) {
        uintptr_t size = range->code.end - range->code.start;
        range->code.tables = unwind_tables_create_generated(
            range->data + range->name_bytes, range->eh_frame_bytes,
            (size + EH_FRAME_ALIGNMENT - 1) & ~(uintptr_t)(EH_FRAME_ALIGNMENT - 1), size);
    }
    if (range->code.tables)
        return &range->code;
    symbols->bytes -= range->eh_frame_bytes;
    range->eh_frame_bytes = 0;
    return NULL;
}

unsigned jit_symbols_use(struct jit_symbols *symbols, uintptr_t address) {
    struct range *range = find(symbols, address, address + 1);
    if (!range) {
        if (symbols->unnamed_count < MAX_UNNAMED && address < UINTPTR_MAX)
            insert(symbols, create_range(&(struct jit_function){address, 1, "", 0, NULL, 0}));
        return 0;
    }
    if (range->name_bytes > 0 && !range->is_logged) {
        if (range->layer < JIT_MAX_LAYERS - 1)
            log_part(symbols, range, range->layer, &range->code);
        else
            symbols->dropped_count++;
        range->is_logged = range->is_in_log = true;
    }
    return range->layer;
}

void jit_symbols_deinit(struct jit_symbols *symbols) {
    tdestroy(symbols->ranges, destroy_range);
    *symbols = (struct jit_symbols){.log_name = symbols->log_name, .context = symbols->context};
}
