// An event is something that happened on a thread, on its way to the log.
//
// It is one run of bytes: the head below, the fields of its kind, and then perhaps a capture of the
// thread's stack. The rings carry every kind alike, and the recorder unwinds every capture alike.
// So a new kind needs a name and a struct here, and a row in recorder/events.c.
#ifndef COMMON_EVENTS_EVENT_H
#define COMMON_EVENTS_EVENT_H

#include "common/events/capture.h"
#include "common/units.h"

enum event_kind {
    EVENT_SAMPLE,       // struct sample_event
    EVENT_MARKER,       // struct marker_event
    EVENT_CAUSE,        // the same, with only `cause`
    EVENT_STALL,        // the same, with only `start_ns`
    EVENT_LOST_SAMPLES, // struct loss_event
    EVENT_LOST_MARKERS, // the same, with only `count`

    // See locks.h.
    EVENT_WAIT,       // struct wait_event
    EVENT_HOLD,       // the same
    EVENT_WAIT_STACK, // only the head and a capture, for the wait that begins
    EVENT_LOST_WAITS, // struct loss_event

    // The whole process's, in one order; see heap.h.
    EVENT_ALLOCATION,       // struct allocation_event
    EVENT_FREE,             // struct free_event
    EVENT_RESIZE,           // the same, by a call that may fail
    EVENT_RESIZE_FAILED,    // the same: the block is live after all
    EVENT_MAPPING,          // struct mapping_event
    EVENT_NEW_KEYS,         // only the head: no key of a stack that was sent so far will come again
    EVENT_HEAP_FORGOTTEN,   // only the head: frees were missed, so no block is known to be live
    EVENT_LOST_ALLOCATIONS, // struct loss_event

    FIRST_LOCK_EVENT = EVENT_WAIT,
    FIRST_HEAP_EVENT = EVENT_ALLOCATION,
};

struct event {
    _Alignas(8) uint64_t monotonic_ns;
    uint32_t kind;           // enum event_kind
    uint32_t capture_offset; // from the start of the event, a multiple of 8; or 0 for no capture
};

struct sample_event {
    struct event head;
    uint64_t weight_ns;
    uint8_t state;     // enum log_state
    uint8_t clock;     // enum log_clock
    bool may_be_fault; // see arch_may_resume_after_fault
    bool has_call;     // the kernel has told which system call it is in
    uint16_t call;
};

enum { MOST_MARKER_NAME_BYTES = 512, MOST_MARKER_TEXT_BYTES = 8192 };

#define SHORTEST_LOGGED_STALL_NS (10 * MILLISECOND_NS)

struct marker_event {
    struct event head; // at its end
    uint64_t start_ns; // monotonic; 0 for an instant
    uint64_t cause;
    uint16_t name_bytes, text_bytes;
    uint8_t flags; // enum log_marker_flag
    char text[];   // the name, and then the text
};

struct loss_event {
    struct event head;
    uint64_t count, weight; // in nanoseconds or bytes
};

// NULL when it has none.
static inline struct capture *event_capture(const struct event *event) {
    return event->capture_offset ? (struct capture *)((uintptr_t)event + event->capture_offset)
                                 : NULL;
}

#endif
