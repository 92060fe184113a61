#include "outside/sampling/handlers.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SEARCHED_BYTES = 64 << 10, MOST_COMPARED_BYTES = 4096 };

bool handlers_find(struct remote *remote, const struct thread *thread,
                   const struct sighting_of_thread *seen, struct signal_frame *frame) {
    static uint8_t room[MOST_SEARCHED_BYTES]; // under the lock of the stops
    const struct thread_facts *facts = &thread->facts;
    uintptr_t stack_pointer = seen->registers[ARCH_STACK_POINTER];
    if (!facts->stack.top || stack_range_holds(facts->stack, stack_pointer))
        return false;
    const uint8_t *bytes = seen->stack ? seen->stack : room;
    size_t size = seen->stack ? seen->stack_bytes
                              : space_read(&remote->space, room, stack_pointer,
                                           MIN(sizeof room, facts->guessed_stack_bytes));
    return signal_frames_search(bytes, size, stack_pointer, facts->stack, frame);
}

static bool is_still_there(struct space *space, uintptr_t address, const void *then, size_t bytes) {
    uint8_t now[MOST_COMPARED_BYTES];
    bytes = MIN(bytes, sizeof now);
    return space_read(space, now, address, bytes) == bytes && memcmp(now, then, bytes) == 0;
}

// A handler's return brings back the saved mask, and the next signal overwrites the frame. That may
// be an equal frame, so the copy must be the same on both sides of these tests.
bool handlers_confirm(struct remote *remote, const struct thread *thread,
                      const struct signal_frame *frame, const struct capture *capture) {
    struct space *space = &remote->space;
    char folder[2 * sizeof space->folder->path];
    snprintf(folder, sizeof folder, "%s/task/%d", space->folder->path, (int)thread->tid);
    uint64_t mask, saved_mask;
    memcpy(&saved_mask, &frame->context.uc_sigmask, sizeof saved_mask);
    return proc_status_number(folder, "SigBlk", 16, &mask) && mask != saved_mask &&
           is_still_there(space, frame->address, &frame->context, SIGNAL_CONTEXT_BYTES) &&
           is_still_there(space, capture->segments->address, capture->bytes,
                          capture->segments->bytes);
}
