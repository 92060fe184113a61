// The frames of a language runtime such as Python, as a capture holds them.
//
// They hold their own text, so they mean the same after the runtime has freed the code. Each has an
// anchor, which says where it stands among the native frames.
#ifndef COMMON_EVENTS_RUNTIME_FRAMES_H
#define COMMON_EVENTS_RUNTIME_FRAMES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/hash.h"

enum {
    MOST_RUNTIME_FRAMES = 2048,
    MOST_RUNTIME_TEXT_BYTES = 60 * 1024,
    MOST_RUNTIME_STRING_BYTES = 1024,
    RUNTIME_THREAD_NAME_BYTES = 64,
};

// Any other anchor is an address within the native frame that runs the runtime's frame.
enum {
    ANCHOR_OWN_CALL,    // the next call of the runtime's evaluator, going outwards, runs only this
    ANCHOR_SHARED_CALL, // that call runs this and its neighbours with the same anchor
};

struct runtime_text {
    uint16_t at, bytes; // UTF-8, in the text behind the frames
};

struct runtime_frame {
    _Alignas(8) uintptr_t anchor;
    uint32_t line, first_line;
    struct runtime_text name, file;
};

struct runtime_frames {
    uint16_t count, text_bytes;
    struct runtime_text thread_name; // mostly empty, which is no news
    bool is_cut;                     // the outer frames found no room
    struct runtime_frame frames[];   // leaf first; then the text
};

static inline const char *runtime_frames_text(const struct runtime_frames *frames) {
    return (const char *)(frames->frames + frames->count);
}

// A multiple of 8.
static inline size_t runtime_frames_bytes(const struct runtime_frames *frames) {
    return sizeof *frames + frames->count * sizeof *frames->frames +
           ((frames->text_bytes + 7U) & ~7U);
}

// Never 0, also for NULL. Of the anchors it takes only which frames share one, so that it is the
// same in every thread.
static inline uint64_t runtime_frames_hash(const struct runtime_frames *frames) {
    if (!frames)
        return 1;
    uint64_t hash = hash_bytes(frames->is_cut, runtime_frames_text(frames), frames->text_bytes);
    for (size_t i = 0; i < frames->count; i++) {
        const struct runtime_frame *frame = &frames->frames[i];
        size_t start = offsetof(struct runtime_frame, line);
        hash = hash_bytes(hash + (i > 0 && frame->anchor == frame[-1].anchor),
                          (const char *)frame + start,
                          offsetof(struct runtime_frame, file) + sizeof frame->file - start);
    }
    return hash + (hash == 0);
}

// How a runtime finds a thread. All but `handle` is what earlier reads left for later ones, and is
// checked before it is believed. So its users need no order.
struct runtime_thread {
    uintptr_t handle;        // its pthread_t, or 0 when that is unknown
    _Atomic uintptr_t state; // the runtime's own record of it
    _Atomic uint32_t reads, reads_before_search, depth;
};

static inline void runtime_thread_init(struct runtime_thread *thread, uintptr_t handle) {
    thread->handle = handle;
    atomic_store_explicit(&thread->state, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->reads, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->reads_before_search, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->depth, 0, memory_order_relaxed);
}

#endif
