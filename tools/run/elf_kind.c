#include "run/elf_kind.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

static Elf_Data *contents_of(Elf *elf, const GElf_Phdr *segment, Elf_Type type) {
    return elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, (size_t)segment->p_filesz, type);
}

// The dynamic loader has no interpreter either, but unlike a static program it has a name.
static bool has_soname(Elf_Data *dynamic) {
    GElf_Dyn entry;
    for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static bool names_musl(const Elf_Data *loader) {
    return loader && memmem(loader->d_buf, loader->d_size, "ld-musl", strlen("ld-musl"));
}

static void read_segments(Elf *elf, int count, struct elf_kind *kind) {
    bool is_dynamic = false;
    for (int i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, i, &segment))
            return;
        if (segment.p_type == PT_INTERP)
            kind->uses_musl = names_musl(contents_of(elf, &segment, ELF_T_BYTE));
        is_dynamic |=
            segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && has_soname(contents_of(elf, &segment, ELF_T_DYN)));
    }
    kind->is_static = !is_dynamic;
}

bool elf_kind_read(const char *path, struct elf_kind *kind) {
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    bool is_elf = elf && gelf_getehdr(elf, &header);
    if (is_elf) {
        *kind = (struct elf_kind){header.e_ident[EI_CLASS], header.e_machine, false, false};
        read_segments(elf, header.e_phnum, kind);
    }
    elf_end(elf);
    close(descriptor);
    return is_elf;
}
