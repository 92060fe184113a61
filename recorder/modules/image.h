// An image is one ELF file as the loader mapped it: what it is, its unwind tables, and what the log
// knows of it. One with a build id outlives its mapping for a while, in case it is loaded again.
#ifndef RECORDER_MODULES_IMAGE_H
#define RECORDER_MODULES_IMAGE_H

#include <sys/stat.h>

#include "common/elf/build_id.h"
#include "recorder/modules/image_pages.h"
#include "recorder/stream/stream.h"
#include "unwind/tables.h"

enum { MOST_EXPECTED_FILES = 32 };

// The set of images, and what they share.
struct images {
    struct stream *stream;
    const char *executable;
    struct image *first; // the most recently loaded
    struct expected_file {
        uint64_t name_hash, opened_ns; // both 0 for an empty place
        int descriptor;
    } expected[MOST_EXPECTED_FILES];
    struct image_pages pages;
};

struct image {
    struct images *set;
    struct image *next;

    // From memory. Addresses are the file's own.
    char *loader_name;
    uint8_t build_id[MOST_BUILD_ID_BYTES];
    size_t build_id_bytes;
    uintptr_t build_id_address, start, end, dynamic;
    unsigned flags; // enum log_module_flag

    uintptr_t bias; // where it is, or was last, loaded
    unsigned mapping_count;
    bool is_loaded;
    struct unwind_tables *tables;

    // Its file; see image_file.h.
    char *path; // NULL until it has been looked for
    struct stat file;
    int descriptor, debug_descriptor;
    bool has_changed, has_no_debug_file;

    // The log's view; see image_symbols.h.
    uint32_t log_id; // 0 until a frame needs it
    uint8_t *unnamed_granules;
    bool has_unnamed_granules;
    struct saved_symbols *symbols;
    struct noted_frames *unlined_frames; // see image_lines.h
};

static inline const struct target *images_target(const struct images *images) {
    return images->stream->target;
}

#endif
