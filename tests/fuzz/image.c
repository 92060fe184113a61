// ELF images: headers, notes, dynamic symbols, search tables, unwind entries, compressed sections
// and debug links. The input is at once the loaded image, its file and its debug file.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/walking.h"
#include "recorder/modules/image_exports.h"
#include "recorder/modules/image_symbols.h"
#include "recorder/modules/images.h"
#include "support/plain_target.h"

enum { BIAS = 0x10000, PAGE_BYTES = 4096, MOST_MAPPED_BYTES = 1 << 28 };

// The seeds have their code in this range of the file.
enum { CODE_START = 0x280, CODE_END = 0x500, PROBE_STEP = 0x2b };

static struct plain_target plain;
static struct stream stream;
static struct images images;

static size_t read_memory(void *to, uintptr_t from, size_t bytes) {
    return walking_read_memory(NULL, to, from, bytes);
}

static void take_chunk(void *unused, const uint8_t *chunk, size_t bytes) {
    (void)unused;
    fuzz_touch(chunk, bytes);
}

__attribute__((constructor)) static void set_up(void) {
    plain_target_init(&plain, getpid());
    plain.target.memory.read = walking_read_memory;
    plain.program.page_bytes = PAGE_BYTES;
    stream.target = &plain.target;
    stream.settings = &plain.settings;
    stream.sink.take_chunk = take_chunk;
    stream_begin(&stream, &(struct stream_identity){.id = 1});
    images_init(&images, &stream, "");
}

// What the loader would list.
static uintptr_t find_dynamic_section(void) {
    ElfW(Ehdr) header = {.e_phnum = 0};
    ElfW(Phdr) segment;
    read_memory(&header, BIAS, sizeof header);
    for (uintptr_t i = 0, at = BIAS + header.e_phoff;
         i < header.e_phnum && read_memory(&segment, at, sizeof segment) == sizeof segment;
         i++, at += sizeof segment)
        if (segment.p_type == PT_DYNAMIC)
            return BIAS + segment.p_vaddr;
    return BIAS;
}

static void sample(struct image *image, uintptr_t first_address) {
    struct unwind_module module = {.start = BIAS + image->start,
                                   .end = BIAS + image->end,
                                   .bias = BIAS,
                                   .tables = image->tables};
    for (uintptr_t address = first_address, start; address < CODE_END; address += PROBE_STEP) {
        const uint8_t words[] = {0, (uint8_t)address, (uint8_t)(address >> 8), 2, 0, 0};
        walking_walk(&module, BIAS + address, (struct fuzz_bytes){words, sizeof words}, 0);
        if (unwind_tables_function_start(image->tables, address, &start))
            FUZZ_REQUIRE(address - start < UINT32_MAX);
        image_symbols_note_frame(image, address);
    }
}

static void give_files(struct image *image, struct fuzz_bytes content) {
    char *folder = plain.settings.debug_dirs;
    snprintf(folder, PATH_MAX, "%s", fuzz_write_file("seed.debug", content));
    *strrchr(folder, '/') = '\0';
    image->path = strdup(fuzz_write_file("image", content));
    // The clock must not decide whether the file of an earlier input seems to have changed.
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = (time_t)content.size / 64}};
    FUZZ_REQUIRE(utimensat(AT_FDCWD, image->path, times, 0) == 0);
    FUZZ_REQUIRE(stat(image->path, &image->file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // Under an earlier name, an image with an earlier build id would get that one's tables.
    static unsigned serial;
    char name[32];
    snprintf(name, sizeof name, "image-%u", serial++);

    struct fuzz_bytes content = {data, size};
    walking_map(BIAS, content);
    struct image *image = images_load(&images, name, BIAS, find_dynamic_section());
    if (!image)
        return 0;
    FUZZ_REQUIRE(image->start < image->end && image->build_id_bytes <= sizeof image->build_id);
    give_files(image, content);
    struct image_exports exports = image_exports_of(image);
    size_t symbol_bytes;
    image_exports_find(&exports, "main", &symbol_bytes);

    // The loader could not have mapped a larger one.
    if (image->end - image->start <= MOST_MAPPED_BYTES) {
        images_log_id(image);
        sample(image, CODE_START);
        image_symbols_write(image);
        unwind_tables_pin(image->tables, 1 << 20);
    }
    images_unload(image, false);
    if (image->log_id)
        sample(image, CODE_START + PROBE_STEP / 2);
    images_release(image);
    return 0;
}
