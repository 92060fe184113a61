// The events of heap mode.
//
// Allocations are sampled by their bytes: one of `bytes` is picked with the chance
// 1 - exp(-(bytes + 1) / interval), and then stands for the reciprocal of that. Each *stratum* has
// an interval of its own. That is a class of sizes and a hash of the calling code, so that a call
// which churns can be thinned out while its neighbour, which leaks, is not.
//
// A block's free is sent before the allocator gets it back, and an allocation after the allocator
// has returned it. So one queue for all threads has each address's events in their true order.
#ifndef COMMON_EVENTS_HEAP_H
#define COMMON_EVENTS_HEAP_H

#include "common/events/event.h"

enum {
    STRATUM_HASH_BITS = 7,
    STRATUM_COUNT = 8 << STRATUM_HASH_BITS,

    // From this size on, every allocation is recorded.
    LARGE_BLOCK_BYTES = 512 * 1024,

    EXACT_INTERVAL = 1,

    // A heap that has grown by this much, and by an eighth, is written at once.
    LEAST_HEAP_GROWTH_BYTES = 4 << 20,
};

// A block's key is its address, with this bit for one from a pool of the program's. That may begin
// where a block of the allocator's does.
#define POOL_KEY (UINT64_C(1) << 54)

static inline uint64_t pool_key(uintptr_t address) { return address | POOL_KEY; }

// The caller's stack comes in one of three forms: as a capture; as return addresses, which follow
// the event, with a key for them; or as a key that has been sent before. With none it is unknown.
struct caller {
    void *thread; // as whoever drives the recorder knows it, or NULL
    uint64_t key; // or 0
    uint32_t module_generation;
    uint16_t address_count;
    uint16_t has_runtime : 1;    // see caller_address_bytes
    uint16_t runtime_depth : 15; // how many of its frames were read for this event
};

struct calling_event {
    struct event head;
    struct caller caller;
};

// Where a stack runs through a language runtime, each address has its frame's stack pointer in a
// second array. The runtime's frames come after that, if there are any.
static inline size_t caller_address_bytes(const struct caller *caller) {
    return ((size_t)caller->address_count << caller->has_runtime) * sizeof(uintptr_t);
}

struct allocation_event {
    struct calling_event call;
    uint64_t key, bytes;
    uint32_t interval, stratum;
};

struct free_event {
    struct event head;
    uint64_t key;
};

// Anonymous memory counts while it may be written. Until then it is only reserved.
enum mapping_change {
    MAPPING_MAP,
    MAPPING_RESERVE,
    MAPPING_COMMIT,   // what is reserved in the range
    MAPPING_DECOMMIT, // what counts in the range
    MAPPING_MOVE,     // the range takes the place of the old one
    MAPPING_UNMAP,
};

static inline bool mapping_adds(enum mapping_change change) {
    return change == MAPPING_MAP || change == MAPPING_COMMIT || change == MAPPING_MOVE;
}

// It is sent after the call, and takes away only what was mapped before `called_ns`.
struct mapping_event {
    struct calling_event call;
    uint64_t start, bytes, old_start, old_bytes;
    uint64_t called_ns;
    uint32_t change; // enum mapping_change
};

#endif
