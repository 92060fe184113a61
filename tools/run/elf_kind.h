// What an ELF file's headers say about whether a library can be preloaded into it.
#ifndef RUN_ELF_KIND_H
#define RUN_ELF_KIND_H

#include <stdbool.h>

struct elf_kind {
    unsigned word_class, machine;
    bool is_static, uses_musl; // both false when the headers are damaged
};

// False when the file cannot be read, or is not ELF.
bool elf_kind_read(const char *path, struct elf_kind *kind);

static inline bool elf_kind_is_same_architecture(const struct elf_kind *one,
                                                 const struct elf_kind *other) {
    return one->word_class == other->word_class && one->machine == other->machine;
}

#endif
