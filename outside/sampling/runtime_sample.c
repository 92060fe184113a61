#include "outside/sampling/runtime_sample.h"

#include <string.h>
#include <sys/param.h>

#include "outside/process/now.h"

// The process's memory, with the stack as a perf event has copied it.
struct overlay {
    struct space *space;
    const uint8_t *copy;
    uintptr_t start;
    size_t bytes;
};

// The red zone was not copied, and by now holds something else.
static size_t read_overlay(void *context, void *to, uintptr_t from, size_t bytes) {
    const struct overlay *overlay = context;
    size_t done = 0;
    if (overlay->bytes > 0 && from < overlay->start &&
        overlay->start - from <= ARCH_RED_ZONE_BYTES) {
        done = MIN(bytes, overlay->start - from);
        memset(to, 0, done);
    }
    size_t offset = from + done - overlay->start;
    if (offset < overlay->bytes) {
        size_t part = MIN(bytes - done, overlay->bytes - offset);
        memcpy((uint8_t *)to + done, overlay->copy + offset, part);
        done += part;
    }
    return done == bytes
               ? done
               : done + space_read(overlay->space, (uint8_t *)to + done, from + done, bytes - done);
}

static bool gather(void *overlay, void *to, size_t bytes, const struct iovec *pieces,
                   size_t count) {
    return space_gather(((struct overlay *)overlay)->space, to, bytes, pieces, count);
}

const struct runtime_frames *runtime_sample_read(struct remote *remote, struct thread *thread,
                                                 const struct sighting_of_thread *seen,
                                                 struct address_range stack) {
    static struct runtime_room room;
    static uint64_t owner; // what the room remembers is one program's
    if (!remote->has_runtime || !(remote->settings->stacks & STACKS_LABELS) ||
        monotonic_ns() - seen->monotonic_ns > FRESH_NS)
        return NULL;
    bool is_on_stack = runtime_needs_stack(&remote->runtime);
    if (!is_on_stack && !thread->facts.runtime.handle)
        return NULL;
    if (owner && owner != remote->opened_ns)
        memset(&room.memo, 0, sizeof room.memo);
    owner = remote->opened_ns;
    struct overlay overlay = {&remote->space, seen->stack, seen->registers[ARCH_STACK_POINTER],
                              is_on_stack ? seen->stack_bytes : 0};
    struct runtime_place *place = &room.reading.place;
    place->stack = stack;
    place->has_registers = true;
    memcpy(place->registers, seen->registers, sizeof place->registers);
    return runtime_read(&remote->runtime, &room,
                        (struct snapshot_source){{read_overlay, &overlay}, gather, NULL},
                        &thread->facts.runtime, false);
}
