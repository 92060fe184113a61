// What the fuzz targets share.
#ifndef TESTS_FUZZ_SUPPORT_H
#define TESTS_FUZZ_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

// Each target defines this. It returns 0.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A promise of the code under test. Breaking it is a find.
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

struct fuzz_bytes {
    const uint8_t *start;
    size_t size;
};

// An input that stands for the memory from `base` on.
struct fuzz_memory {
    struct fuzz_bytes bytes;
    uintptr_t base;
};

// The function of a memory_reader, whose context is a struct fuzz_memory.
size_t fuzz_read_memory(void *memory, void *to, uintptr_t from, size_t bytes);

// An input of several parts has this between them, so that each can grow and shrink by itself.
#define FUZZ_SEPARATOR "\n--\n"

// Takes the next part off `input`. Parts after the last are empty.
struct fuzz_bytes fuzz_take_part(struct fuzz_bytes *input);

// A copy that ends in a NUL and has no room to spare, so that ASan sees a read beyond it.
// The caller frees it.
char *fuzz_string(struct fuzz_bytes bytes);

// Has ASan check that all these bytes may be read.
void fuzz_touch(const void *start, size_t size);

// Writes a file in this run's scratch folder. Returns its path, which is valid until the next call.
const char *fuzz_write_file(const char *name, struct fuzz_bytes content);

#endif
