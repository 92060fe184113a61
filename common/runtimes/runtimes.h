// The runtimes whose frames can be read. base/runtime.h says what each must provide, and a new one
// needs no more outside its own folder than a place in the list below.
#ifndef COMMON_RUNTIMES_RUNTIMES_H
#define COMMON_RUNTIMES_RUNTIMES_H

#include "common/runtimes/node/node.h"
#include "common/runtimes/python/python.h"

#define RUNTIMES(X) X(python) X(node)

#define RUNTIME_KIND(name) RUNTIME_##name,
enum runtime_kind { RUNTIMES(RUNTIME_KIND) };

// All that reading needs. It holds no pointer into the memory of whoever made it.
struct runtime {
    uint32_t kind; // enum runtime_kind
    struct address_range module;
    union {
#define RUNTIME_LAYOUT(name) struct name##_layout name;
        RUNTIMES(RUNTIME_LAYOUT)
    } layout;
};

// Whether its frames are found only with the native ones, also where those are not wanted.
static inline bool runtime_needs_stack(const struct runtime *runtime) {
    return runtime->kind == RUNTIME_node;
}

// Room to work in, for one reader at a time. Zeroed, it is ready for use. Most is never touched.
struct runtime_room {
    union {
#define RUNTIME_MEMO(name) struct name##_memo name;
        RUNTIMES(RUNTIME_MEMO)
    } memo;
    struct runtime_reading reading;
    _Alignas(8) uint8_t result[sizeof(struct runtime_frames) + MOST_RUNTIME_TEXT_BYTES +
                               MOST_RUNTIME_FRAMES * sizeof(struct runtime_frame)];
};

// Signal context too. The thread's frames, which lie in the room; NULL when it has none or they
// make no sense at this moment. The thread must be the caller, or stand still.
const struct runtime_frames *runtime_read(const struct runtime *runtime, struct runtime_room *room,
                                          struct snapshot_source source,
                                          struct runtime_thread *thread, bool is_only_chance);

#endif
