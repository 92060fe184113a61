// Finds a thread's state in each interpreter, and its name.
#include "common/runtimes/python/reader.h"

enum {
    MOST_INTERPRETERS = 256,
    MOST_THREADS = 16 * 1024,

    // New threads come first in the list, and every search looks at these. A thread that runs no
    // Python code would search all the others in vain, so it does that only now and then.
    NEWEST_THREADS = 8,
    SEARCHED_THREADS_PER_READ = 2,

    READS_BETWEEN_NAMES = 32,
};

static uint32_t load(const _Atomic uint32_t *count) {
    return atomic_load_explicit(count, memory_order_relaxed);
}

static void store(_Atomic uint32_t *count, uint32_t value) {
    atomic_store_explicit(count, value, memory_order_relaxed);
}

// A state bears the id of the thread that made it until its own thread starts, and has no frames
// until then.
static bool add_if_own(struct python_reader *reader, const uint8_t *state) {
    const struct python_offsets *at = &reader->layout->at;
    return state && word_in(state, at->thread_id) == reader->reading->thread->handle &&
           python_add_frames(reader, word_in(state, at->current));
}

// Returns the state whose frames it has added, or 0 and how many it has passed.
static uintptr_t search(struct python_reader *reader, uintptr_t interpreter, uint32_t most,
                        uint32_t *passed) {
    const struct python_layout *layout = reader->layout;
    uintptr_t address = snapshot_word(reader->snapshot, interpreter + layout->at.first_thread);
    uintptr_t marked = 0; // a state that comes round again in a loop
    for (*passed = 0; address && address != marked && *passed < most; ++*passed) {
        if ((*passed & (*passed + 1)) == 0)
            marked = address;
        const uint8_t *state = reader->memo->buffer;
        if (*passed < NEWEST_THREADS)
            state = snapshot_peek(reader->snapshot, address, layout->thread_bytes);
        else if (!snapshot_read_once(reader->snapshot, reader->memo->buffer, address,
                                     layout->thread_bytes))
            state = NULL;
        uintptr_t next = state ? word_in(state, layout->at.next_thread) : 0;
        if (add_if_own(reader, state))
            return address;
        address = next;
    }
    return 0;
}

static void add_from_main_interpreter(struct python_reader *reader, uintptr_t interpreter) {
    struct runtime_thread *thread = reader->reading->thread;
    uintptr_t state = atomic_load_explicit(&thread->state, memory_order_relaxed);
    if (add_if_own(reader, snapshot_peek(reader->snapshot, state, reader->layout->thread_bytes)))
        return;
    uint32_t rest = load(&thread->reads_before_search), passed;
    bool is_thorough = rest == 0 || reader->reading->is_only_chance;
    state = search(reader, interpreter, is_thorough ? MOST_THREADS : NEWEST_THREADS, &passed);
    if (state)
        atomic_store_explicit(&thread->state, state, memory_order_relaxed);
    store(&thread->reads_before_search, state         ? 0
                                        : is_thorough ? passed / SEARCHED_THREADS_PER_READ
                                                      : rest - 1);
}

// The outermost frame of a threading.Thread is its method _bootstrap.
static void add_thread_name(struct python_reader *reader) {
    struct runtime_reading *reading = reader->reading;
    uint32_t reads = load(&reading->thread->reads);
    if (reading->count == 0 || reading->is_cut ||
        !python_text_is(reader, reading->frames[reading->count - 1].name,
                        reader->layout->minor < 11 ? "_bootstrap" : "Thread._bootstrap"))
        return;
    store(&reading->thread->reads, reads + 1);
    bool is_due = reads % READS_BETWEEN_NAMES == 0 || (reads & (reads - 1)) == 0;
    if (!is_due && !reading->is_only_chance)
        return;
    uintptr_t self = python_untagged(
        snapshot_word(reader->snapshot, reader->outermost_frame + reader->layout->at.locals));
    reading->thread_name = python_add_string(reader, python_attribute_of(reader, self, "_name"));
}

void python_read(const struct python_layout *layout, struct python_memo *memo,
                 struct runtime_reading *reading) {
    struct python_reader reader = {layout, memo, reading, &reading->snapshot, 0, 0};
    memo->read_number++;
    if (reading->snapshot.source.in_place) { // a glance has vouched for this state's frames alone
        uintptr_t state = atomic_load_explicit(&reading->thread->state, memory_order_relaxed);
        add_if_own(&reader, snapshot_peek(reader.snapshot, state, layout->thread_bytes));
        return;
    }
    // The main interpreter comes last, and a thread enters the others from there.
    uintptr_t interpreter =
        snapshot_word(reader.snapshot, layout->runtime + layout->at.first_interpreter);
    for (uint32_t i = 0, passed; interpreter && i < MOST_INTERPRETERS && !reading->is_cut; i++) {
        uintptr_t next = snapshot_word(reader.snapshot, interpreter + layout->at.next_interpreter);
        if (next)
            search(&reader, interpreter, 8 * NEWEST_THREADS, &passed);
        else
            add_from_main_interpreter(&reader, interpreter);
        interpreter = next;
    }
    add_thread_name(&reader);
}
