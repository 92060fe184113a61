// The pages of our own process that the kernel has lately found readable.
//
// They keep a wild pointer from being followed. That a page is still there when it is read is for
// the reader to make sure.
#ifndef COMMON_RUNTIMES_BASE_TRIED_PAGES_H
#define COMMON_RUNTIMES_BASE_TRIED_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRIED_PAGE_BYTES = 4096, TRIED_PAGES = 1024 };

struct tried_pages {
    bool (*is_readable)(uintptr_t address);
    uintptr_t last_bytes[TRIED_PAGES]; // their addresses, or 0
};

static inline void tried_pages_forget(struct tried_pages *pages) {
    for (size_t i = 0; i < TRIED_PAGES; i++) // so that the compiler calls no memset
        ((volatile uintptr_t *)pages->last_bytes)[i] = 0;
}

static inline bool tried_pages_admit(struct tried_pages *pages, uintptr_t address) {
    uintptr_t last_byte = address | (TRIED_PAGE_BYTES - 1);
    uintptr_t *known = &pages->last_bytes[address / TRIED_PAGE_BYTES % TRIED_PAGES];
    if (__builtin_expect(*known == last_byte, 1))
        return true;
    if (!pages->is_readable(last_byte + 1 - TRIED_PAGE_BYTES))
        return false;
    *known = last_byte;
    return true;
}

// An object of at most a page, where it lies; or NULL.
static inline const uint8_t *tried_pages_peek(struct tried_pages *pages, uintptr_t address,
                                              size_t bytes) {
    bool is_in_one = address % TRIED_PAGE_BYTES + bytes <= TRIED_PAGE_BYTES;
    return tried_pages_admit(pages, address) &&
                   (is_in_one || tried_pages_admit(pages, address + bytes - 1))
               ? (const uint8_t *)address
               : NULL;
}

#endif
