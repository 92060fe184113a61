#include "common/runtimes/base/snapshot.h"

#include "common/hash.h"
#include "machine.h"

enum {
    // Copying a piece in vain this many times costs as much as one call for it.
    TIMES_BETWEEN_SWEEPS = 24,
    INDEX_SIZE = 2 * MOST_SNAPSHOT_PIECES,
};

static size_t in_words(size_t bytes) {
    return (bytes + sizeof(uintptr_t) - 1) & ~(sizeof(uintptr_t) - 1);
}

static bool is_piece(const struct iovec *piece, uintptr_t address, size_t bytes) {
    return (uintptr_t)piece->iov_base == address && piece->iov_len == bytes;
}

// The entry of this piece, or the empty one that would be its.
static uint16_t *entry_of(struct snapshot *snapshot, uintptr_t address, size_t bytes) {
    size_t at = (size_t)hash_number(bytes, address) % INDEX_SIZE;
    while (snapshot->index[at] &&
           !is_piece(&snapshot->pieces[snapshot->index[at] - 1], address, bytes))
        at = (at + 1) % INDEX_SIZE;
    return &snapshot->index[at];
}

static void add(struct snapshot *snapshot, uintptr_t address, size_t bytes) {
    uint32_t number = snapshot->count++;
    snapshot->pieces[number] = (struct iovec){(void *)address, bytes};
    snapshot->places[number].at = snapshot->used_bytes & INT32_MAX;
    snapshot->places[number].is_wanted = false;
    snapshot->used_bytes += (uint32_t)bytes;
    *entry_of(snapshot, address, bytes) = (uint16_t)(number + 1);
}

void snapshot_forget(struct snapshot *snapshot) {
    typedef uint64_t __attribute__((may_alias)) four_entries;
    for (size_t i = 0; i < INDEX_SIZE / 4; i++) // so that the compiler calls no memset
        ((volatile four_entries *)snapshot->index)[i] = 0;
    snapshot->count = snapshot->used_bytes = 0;
}

static void sweep(struct snapshot *snapshot) {
    uint32_t count = snapshot->count;
    snapshot_forget(snapshot);
    for (uint32_t i = 0; i < count; i++)
        if (snapshot->places[i].is_wanted)
            add(snapshot, (uintptr_t)snapshot->pieces[i].iov_base, snapshot->pieces[i].iov_len);
}

// Copies the pieces from this one on. If any has been unmapped, all are forgotten.
static void fetch_from(struct snapshot *snapshot, uint32_t first) {
    const struct snapshot_source *source = &snapshot->source;
    for (uint32_t end; first < snapshot->count; first = end) {
        bool is_last = snapshot->count - first <= MOST_GATHERED_PIECES;
        end = is_last ? snapshot->count : first + MOST_GATHERED_PIECES;
        uint32_t at = snapshot->places[first].at;
        size_t bytes = (is_last ? snapshot->used_bytes : snapshot->places[end].at) - at;
        if (!source->gather || !source->gather(source->memory.context, snapshot->bytes + at, bytes,
                                               snapshot->pieces + first, end - first))
            snapshot_forget(snapshot);
    }
}

void snapshot_take(struct snapshot *snapshot, struct snapshot_source source) {
    snapshot->source.memory = source.memory;
    snapshot->source.gather = source.gather;
    snapshot->source.in_place = source.in_place;
    snapshot->peeks = 0;
    if (source.in_place)
        return;
    snapshot->next = 0;
    if (++snapshot->times_taken == TIMES_BETWEEN_SWEEPS) {
        snapshot->times_taken = 0;
        sweep(snapshot);
    }
    fetch_from(snapshot, 0);
}

bool snapshot_read_once(const struct snapshot *snapshot, void *to, uintptr_t from, size_t bytes) {
    struct tried_pages *pages = snapshot->source.in_place;
    if (!pages)
        return memory_read(snapshot->source.memory, to, from, bytes) == bytes;
    const uint8_t *object = tried_pages_peek(pages, from, bytes);
    if (object)
        arch_copy(to, object, bytes);
    return object != NULL;
}

static bool may_hold(uintptr_t address, size_t bytes) {
    return address != 0 && address % sizeof(uintptr_t) == 0 && bytes - 1 < MOST_PIECE_BYTES;
}

static bool has_room(const struct snapshot *snapshot, size_t bytes) {
    return snapshot->count < MOST_SNAPSHOT_PIECES && snapshot->used_bytes + bytes <= SNAPSHOT_BYTES;
}

const uint8_t *snapshot_peek(struct snapshot *snapshot, uintptr_t address, size_t bytes) {
    if (!may_hold(address, bytes) || snapshot_is_spent(snapshot))
        return NULL;
    snapshot->peeks++;
    if (snapshot->source.in_place)
        return tried_pages_peek(snapshot->source.in_place, address, bytes);
    bytes = in_words(bytes);
    uint32_t number = snapshot->next; // they mostly come in the same order as last time
    if (number >= snapshot->count || !is_piece(&snapshot->pieces[number], address, bytes))
        number = *entry_of(snapshot, address, bytes) - 1U;
    if (number >= snapshot->count) {
        if (!has_room(snapshot, bytes))
            snapshot_forget(snapshot);
        if (!snapshot_read_once(snapshot, snapshot->bytes + snapshot->used_bytes, address, bytes))
            return NULL;
        number = snapshot->count;
        add(snapshot, address, bytes);
    }
    snapshot->next = number + 1;
    snapshot->places[number].is_wanted = true;
    return snapshot->bytes + snapshot->places[number].at;
}

const uint8_t *snapshot_peek_among(struct snapshot *snapshot, uintptr_t address, size_t bytes) {
    size_t offset = address % MOST_PIECE_BYTES;
    if (offset + bytes > MOST_PIECE_BYTES || !may_hold(address, bytes))
        return snapshot_peek(snapshot, address, bytes);
    const uint8_t *block = snapshot_peek(snapshot, address - offset, MOST_PIECE_BYTES);
    return block ? block + offset : NULL;
}

void snapshot_expect(struct snapshot *snapshot, const struct iovec *pieces, size_t count) {
    uint32_t first = snapshot->count;
    if (snapshot->source.in_place)
        return;
    if (snapshot->next < first && is_piece(&snapshot->pieces[snapshot->next],
                                           (uintptr_t)pieces->iov_base, in_words(pieces->iov_len)))
        return; // all is going as it did last time
    for (size_t i = 0; snapshot->source.gather && i < count; i++) {
        uintptr_t address = (uintptr_t)pieces[i].iov_base;
        size_t bytes = in_words(pieces[i].iov_len);
        if (may_hold(address, bytes) && has_room(snapshot, bytes) &&
            !*entry_of(snapshot, address, bytes))
            add(snapshot, address, bytes);
    }
    fetch_from(snapshot, first);
}

uintptr_t snapshot_word(struct snapshot *snapshot, uintptr_t address) {
    const uint8_t *word = snapshot_peek(snapshot, address, sizeof(uintptr_t));
    return word ? word_in(word, 0) : 0;
}
