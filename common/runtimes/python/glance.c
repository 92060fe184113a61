#include "common/runtimes/python/glance.h"

#include "common/hash.h"
#include "common/runtimes/python/reader.h"

enum { GLANCES_BETWEEN_CHECKS = 64 };

static uintptr_t own_word(uintptr_t address) {
    return atomic_load_explicit((const _Atomic uintptr_t *)address, memory_order_relaxed);
}

// _PyRuntime names the main interpreter just after the newest.
static bool has_one_interpreter(const struct python_layout *layout) {
    uintptr_t first = layout->runtime + layout->at.first_interpreter;
    return own_word(first) == own_word(first + sizeof first);
}

bool python_holds_gil(const struct python_layout *layout, const struct runtime_thread *thread,
                      uintptr_t state, const uint8_t *state_bytes) {
    enum { IS_ACTIVE = 1 << 4 };
    const struct python_offsets *at = &layout->at;
    return (at->gil_holder ? own_word(layout->runtime + at->gil_holder) == state
                           : (int_in(state_bytes, at->status) & IS_ACTIVE) != 0) &&
           word_in(state_bytes, at->thread_id) == thread->handle && has_one_interpreter(layout);
}

struct glance {
    const struct python_layout *layout;
    struct python_glancer *glancer;
    bool has_failed;
    uintptr_t file; // the last, which the next frame often shares
    uint64_t file_hash;
};

static inline const uint8_t *peek(struct glance *glance, uintptr_t address, size_t bytes) {
    const uint8_t *object = tried_pages_peek(&glance->glancer->pages, address, bytes);
    glance->has_failed |= !object;
    return object;
}

static inline uint64_t hash_at(struct glance *glance, uintptr_t address, size_t bytes) {
    const uint8_t *start = peek(glance, address, bytes);
    return start ? hash_name(address, start, bytes) : 0;
}

static inline uint64_t hash_string(struct glance *glance, uintptr_t address) {
    const uint8_t *string = peek(glance, address, glance->layout->at.ascii_text);
    if (!string)
        return 0;
    struct python_characters text = python_characters_of(glance->layout, string);
    return hash_at(glance, address + text.start, text.count * text.width) + text.width;
}

static inline uint64_t hash_table(struct glance *glance, uintptr_t address) {
    size_t start = python_offset(glance->layout, PYTHON_BYTES_TEXT);
    const uint8_t *table = peek(glance, address, start);
    if (!table)
        return 0;
    size_t bytes = word_in(table, python_offset(glance->layout, PYTHON_SIZE));
    return hash_at(glance, address + start,
                   bytes < TELLING_TABLE_BYTES ? bytes : TELLING_TABLE_BYTES) +
           bytes + python_hash_of_table(glance->layout, table);
}

static uint64_t hash_contents(struct glance *glance, const uint8_t *code) {
    const struct python_layout *layout = glance->layout;
    uintptr_t file = word_in(code, layout->at.file);
    if (!file || file != glance->file) {
        glance->file = file;
        glance->file_hash = hash_string(glance, file);
    }
    uint64_t hash =
        hash_number((uintptr_t)code, (uint64_t)int_in(code, layout->at.first_line) << 32);
    hash = hash_number(hash, hash_string(glance, word_in(code, layout->at.name)));
    hash = hash_number(hash, hash_table(glance, word_in(code, layout->at.line_table)));
    return hash_number(hash, glance->file_hash);
}

static struct glanced_code *entry_for(struct python_glancer *glancer, uintptr_t address) {
    return &glancer->codes[(address >> 4 ^ address >> (4 + GLANCED_CODE_BITS)) %
                           (1 << GLANCED_CODE_BITS)];
}

// 0 for anything but a code object.
static uint64_t learn_code(struct glance *glance, uintptr_t address) {
    enum { MOST_POOLED_BYTES = 512 };
    const struct python_layout *layout = glance->layout;
    struct python_glancer *glancer = glance->glancer;
    const uint8_t *code = peek(glance, address, layout->code_bytes);
    if (!code || word_in(code, layout->at.type) != layout->code_type)
        return 0;
    uint64_t hash = hash_contents(glance, code);
    if (glance->has_failed)
        return 0;
    struct glanced_code *entry = entry_for(glancer, address);
    bool is_new = atomic_load(&entry->address) != address;
    if (!is_new && entry->hash == hash)
        return hash;
    if (!is_new)
        atomic_store(&glancer->sees_all_frees, false);
    entry->hash = hash;
    // Before 3.11 the bytecode is an object of its own.
    bool is_small = !layout->at.bytecode ||
                    layout->at.bytecode + 2 * word_in(code, python_offset(layout, PYTHON_SIZE)) <=
                        MOST_POOLED_BYTES;
    atomic_store_explicit(&entry->is_small, is_small, memory_order_relaxed);
    if (is_new) {
        glancer->expect_free(address);
        atomic_store(&entry->address, address);
    }
    return hash;
}

static inline uint64_t hash_frame(struct glance *glance, const struct python_frame *frame,
                                  bool trusts_memory) {
    if (frame->owner >= FIRST_ENTRY_OWNER)
        return 1;
    const struct glanced_code *entry = entry_for(glance->glancer, frame->code);
    bool is_known = trusts_memory && frame->code &&
                    atomic_load_explicit(&entry->address, memory_order_relaxed) == frame->code;
    // Before 3.11 it is an int, with something else behind it.
    uint64_t instruction = (uint32_t)frame->instruction;
    return (is_known ? entry->hash : learn_code(glance, frame->code)) +
           (instruction << 1 | frame->is_entry);
}

uint64_t python_glance(struct python_glancer *glancer, const struct runtime_thread *thread,
                       uintptr_t state) {
    const struct python_layout *layout = glancer->layout;
    struct glance glance = {layout, glancer, false, 0, 0};
    const uint8_t *bytes = peek(&glance, state, layout->thread_bytes);
    if (!bytes || !python_holds_gil(layout, thread, state, bytes))
        return 0;
    uintptr_t address = word_in(bytes, layout->at.current);
    if (layout->at.previous_call) {
        bytes = peek(&glance, address + layout->at.call_frame, sizeof address);
        address = bytes ? word_in(bytes, 0) : 0;
    }
    // Now and then all is looked at, since Python may have started anew with another allocator.
    bool trusts_memory =
        ++glancer->count % GLANCES_BETWEEN_CHECKS != 0 && atomic_load(&glancer->sees_all_frees);
    uint64_t hash = 1;
    for (uint32_t steps = 0;
         address && steps < MOST_STEPS && (bytes = peek(&glance, address, layout->frame_bytes));
         steps++) {
        struct python_frame frame;
        python_decode_frame(layout, bytes, &frame);
        hash = hash_number(hash, hash_frame(&glance, &frame, trusts_memory));
        address = frame.previous;
    }
    return glance.has_failed ? 0 : hash;
}

void python_glancer_note_free(struct python_glancer *glancer, uintptr_t block) {
    struct glanced_code *entry = entry_for(glancer, block);
    if (!block || atomic_load(&entry->address) != block)
        return;
    // Python's own allocator may have given the address back, for malloc to use.
    if (atomic_load(&entry->is_small) &&
        own_word(block + glancer->layout->at.type) == glancer->layout->code_type)
        atomic_store(&glancer->sees_all_frees, true);
    atomic_store(&entry->address, 0);
}

void python_glancer_forget_codes(struct python_glancer *glancer) {
    for (size_t i = 0; i < 1 << GLANCED_CODE_BITS; i++)
        atomic_store_explicit(&glancer->codes[i].address, 0, memory_order_relaxed);
}
