// A made-up image in ordinary memory: program headers, a search table, and .eh_frame with entries
// for functions of FUNCTION_BYTES each. Its code is all calls.
#ifndef TESTS_UNWIND_IMAGE_H
#define TESTS_UNWIND_IMAGE_H

#include "unwind/walk.h"

enum { FUNCTION_BYTES = 64 };

struct image {
    uint8_t *bytes;
    size_t size, header, frames, code; // the last three are addresses, which equal offsets
    struct unwind_module module;
};

// Each entry has these instructions, after a CIE that describes a function's first byte.
struct image image_create(size_t function_count, const void *instructions, size_t size);
void image_destroy(struct image *image);

// The bytes that tables have read from any image.
extern size_t image_bytes_read;

// Walks `words`, from a leaf at `address` in the image whose registers all point to them.
enum log_walk_end image_walk(struct image *image, unsigned methods, uintptr_t address,
                             const uintptr_t *words, size_t word_count, size_t *frame_count);

#endif
