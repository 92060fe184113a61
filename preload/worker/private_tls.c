#include "worker/private_tls.h"

#include <link.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>

// libc, libdw and libelf together need a few hundred bytes.
enum { MOST_LIBRARIES = 16, ROOM_BYTES = 16 * 1024, ROOM_ALIGNMENT = 64 };

static struct library {
    size_t module_id;
    uint8_t *block;
} libraries[MOST_LIBRARIES];

static alignas(ROOM_ALIGNMENT) uint8_t room[ROOM_BYTES];
static size_t library_count, used_bytes;

static int add_library(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_TLS || library_count == MOST_LIBRARIES ||
            segment->p_memsz > ROOM_BYTES - used_bytes)
            continue;
        uint8_t *block = room + used_bytes;
        memcpy(block, (const void *)(module->dlpi_addr + segment->p_vaddr), segment->p_filesz);
        libraries[library_count++] = (struct library){module->dlpi_tls_modid, block};
        used_bytes += (segment->p_memsz + ROOM_ALIGNMENT - 1) & ~(size_t)(ROOM_ALIGNMENT - 1);
    }
    return 0;
}

void private_tls_survey(void) { dl_iterate_phdr(add_library, NULL); }

struct tls_index {
    unsigned long module_id, offset;
};

__attribute__((visibility("default"))) void *__tls_get_addr(const struct tls_index *index);

void *__tls_get_addr(const struct tls_index *index) {
    for (size_t i = 0; i < library_count; i++)
        if (libraries[i].module_id == index->module_id)
            return libraries[i].block + index->offset;
    return NULL;
}
