// A library that has an allocator among other things. With BACK_END, the library that maps memory
// for it.
#include "support/burn.h"

#include <sys/mman.h>

void *paged_malloc(size_t bytes);
void use_a_copy(const char *text);

#ifdef BACK_END
void *paged_malloc(size_t bytes) {
    void *block = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}
#else
void *malloc(size_t bytes) { return paged_malloc(bytes); }
void free(void *block) { USE(block); }

// As in mimalloc, it accepts NULL.
char *lenient_strdup(const char *text) __asm__("strdup");
char *lenient_strdup(const char *text) {
    char *copy;
    return text && asprintf(&copy, "%s", text) >= 0 ? copy : NULL;
}

void use_a_copy(const char *text) {
    char *copy;
    CHECK(asprintf(&copy, "%s", text) > 0);
    free(copy);
}
#endif
