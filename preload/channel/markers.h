// What a thread tells the worker outside its signal handler. Each thread has a ring for these.
#ifndef CHANNEL_MARKERS_H
#define CHANNEL_MARKERS_H

#include "channel/capture.h"
#include "channel/channel.h"

enum {
    MARKER_RING_BYTES = 256 * 1024,
    MOST_MARKER_NAME_BYTES = 512,
    MOST_MARKER_TEXT_BYTES = 8192,
};

#define SHORTEST_LOGGED_STALL_NS UINT64_C(10000000)

enum marker_kind { MARKER_PLAIN, MARKER_CAUSE, MARKER_STALL };

struct marker {
    uint64_t start_ns, end_ns; // monotonic
    uint64_t cause;
    struct capture *capture; // in the pool, or NULL
    size_t capture_bytes;
    uint32_t known_registers;
    uint16_t name_bytes, text_bytes;
    uint8_t kind;  // enum marker_kind
    uint8_t flags; // enum log_marker_flag
    char text[];   // the name, and then the text
};

static inline void marker_release_capture(struct channel *shared, const struct marker *marker) {
    pool_release(&shared->pool, marker->capture, marker->capture_bytes);
    atomic_fetch_sub(&shared->marker_pool_bytes, marker->capture_bytes);
}

#endif
