#include "common/runtimes/runtimes.h"

#include "machine.h"

static const struct runtime_frames *pack(const struct runtime_reading *reading, uint8_t *room) {
    struct runtime_frames *result = (struct runtime_frames *)room;
    result->count = (uint16_t)reading->count;
    result->text_bytes = (uint16_t)reading->text_bytes;
    result->thread_name = reading->thread_name;
    result->is_cut = reading->is_cut;
    arch_copy(result->frames, reading->frames, reading->count * sizeof *result->frames);
    arch_copy(result->frames + reading->count, reading->text, reading->text_bytes);
    return result;
}

const struct runtime_frames *runtime_read(const struct runtime *runtime, struct runtime_room *room,
                                          struct snapshot_source source,
                                          struct runtime_thread *thread, bool is_only_chance) {
    struct runtime_reading *reading = &room->reading;
    reading->thread = thread;
    reading->is_only_chance = is_only_chance;
    reading->is_cut = false;
    reading->count = reading->text_bytes = 0;
    reading->thread_name = (struct runtime_text){0, 0};
    snapshot_take(&reading->snapshot, source);
#define READ(name)                       \
    if (runtime->kind == RUNTIME_##name) \
        name##_read(&runtime->layout.name, &room->memo.name, reading);
    RUNTIMES(READ)
    if (snapshot_is_spent(&reading->snapshot)) // the last names may be incomplete
        reading->count = 0;
    // The depth sets how often the thread is sampled, and a read that fails may have gone far too.
    uint32_t depth = reading->count > 0 ? reading->count : reading->snapshot.peeks;
    atomic_store_explicit(&thread->depth, depth, memory_order_relaxed);
    return reading->count > 0 ? pack(reading, room->result) : NULL;
}
