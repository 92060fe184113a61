// A snapshot reads many small, scattered objects with one system call.
//
// A runtime's pointers may lead anywhere, so only the kernel follows them. A call for each object
// would be slow, but one stack trace needs mostly the same objects as the last. So a snapshot
// remembers the places that were asked for, and copies them all anew when it is next taken. It
// never gives out bytes from before that moment. Safe in signal context.
#ifndef COMMON_RUNTIMES_BASE_SNAPSHOT_H
#define COMMON_RUNTIMES_BASE_SNAPSHOT_H

#include <stdbool.h>
#include <sys/uio.h>

#include "common/memory_reader.h"
#include "common/runtimes/base/tried_pages.h"

enum {
    MOST_SNAPSHOT_PIECES = 2048,
    MOST_PIECE_BYTES = 512,
    SNAPSHOT_BYTES = 256 * 1024,
    MOST_GATHERED_PIECES = 1024, // the kernel's limit
    // Far more than the deepest stack needs. It ends a read that broken memory would draw out.
    MOST_SNAPSHOT_PEEKS = 1 << 19,
};

struct snapshot_source {
    struct memory_reader memory;
    // Copies the pieces one after another, never faults, and says whether it got all `bytes`. It
    // is given the reader's context. Without it, nothing is remembered from one time to the next.
    bool (*gather)(void *context, void *to, size_t bytes, const struct iovec *pieces, size_t count);
    // Mostly NULL. Else the reader knows that its objects stay, and they are read where they lie.
    struct tried_pages *in_place;
};

// Zeroed, it is ready for use.
struct snapshot {
    struct snapshot_source source;
    uint32_t count, used_bytes, times_taken, next, peeks;
    struct iovec pieces[MOST_SNAPSHOT_PIECES];
    struct {
        uint32_t at : 31, is_wanted : 1;
    } places[MOST_SNAPSHOT_PIECES];
    _Alignas(8) uint16_t index[2 * MOST_SNAPSHOT_PIECES]; // 1 plus the number of a piece
    _Alignas(8) uint8_t bytes[SNAPSHOT_BYTES];
};

void snapshot_take(struct snapshot *snapshot, struct snapshot_source source);
void snapshot_forget(struct snapshot *snapshot);

// Whether it has been asked too often since it was taken, and so gives nothing more.
static inline bool snapshot_is_spent(const struct snapshot *snapshot) {
    return snapshot->peeks == MOST_SNAPSHOT_PEEKS;
}

// The bytes at an address that is aligned for a pointer, until the next call; or NULL.
const uint8_t *snapshot_peek(struct snapshot *snapshot, uintptr_t address, size_t bytes);

// The same for one of many objects that lie side by side, and not always at the same places.
const uint8_t *snapshot_peek_among(struct snapshot *snapshot, uintptr_t address, size_t bytes);

// Fetches with one call those of these pieces that are new.
void snapshot_expect(struct snapshot *snapshot, const struct iovec *pieces, size_t count);

// 0 when it cannot be read.
uintptr_t snapshot_word(struct snapshot *snapshot, uintptr_t address);

// For what is unlikely to be needed again. It is at most a page.
bool snapshot_read_once(const struct snapshot *snapshot, void *to, uintptr_t from, size_t bytes);

// For an object of unknown size: `wanted`, or less where the next page might not be there.
static inline size_t snapshot_reach(uintptr_t address, size_t least, size_t wanted) {
    enum { LEAST_PAGE_BYTES = 4096 };
    size_t left = LEAST_PAGE_BYTES - address % LEAST_PAGE_BYTES;
    return wanted <= left ? wanted : least > left ? least : left;
}

// Fields of an object that has been read.
static inline uintptr_t word_in(const uint8_t *object, size_t offset) {
    typedef uintptr_t __attribute__((aligned(1), may_alias)) any_word;
    return *(const any_word *)(object + offset);
}

static inline uint32_t int_in(const uint8_t *object, size_t offset) {
    typedef uint32_t __attribute__((aligned(1), may_alias)) any_int;
    return *(const any_int *)(object + offset);
}

#endif
