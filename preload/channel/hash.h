// Hashes for tables and fingerprints. Neither resists an adversary.
#ifndef CHANNEL_HASH_H
#define CHANNEL_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_number(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = hash_number(hash, ((const uint8_t *)bytes)[i]);
    return hash_number(hash, length);
}

#endif
