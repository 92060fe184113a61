// Hashes for tables and fingerprints. Neither resists an adversary.
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;
    const uint8_t *at = bytes, *end = at + length;
    for (; end - at >= 8; at += 8)
        hash = hash_number(hash_number(hash, *(const unaligned_word *)at), 0);
    while (at < end)
        hash = hash_number(hash, *at++);
    return hash_number(hash, length);
}

// Faster for names, whose odd bytes it takes at once. Its results stay within the process.
static inline uint64_t hash_name(uint64_t hash, const void *bytes, size_t length) {
    typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;
    if (length < 8)
        return hash_bytes(hash, bytes, length);
    uint64_t last = *(const unaligned_word *)((const uint8_t *)bytes + length - 8);
    return hash_number(hash_number(hash_bytes(hash, bytes, (length - 1) & ~(size_t)7), last),
                       length);
}

#endif
