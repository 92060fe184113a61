#include "outside/process/program_kind.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/elf/elf_file.h"
#include "common/settings/launch.h"
#include "outside/process/root.h"
#include "registers.h"

enum { MOST_SEGMENTS = 128, MOST_DYNAMIC_ENTRIES = 256, MOST_NAME_BYTES = 128 << 10 };

// The dynamic loader has no interpreter either, but unlike a static program it has a name.
static bool has_soname(int file, const ElfW(Phdr) *segment) {
    ElfW(Dyn) entries[MOST_DYNAMIC_ENTRIES];
    size_t count = MIN(segment->p_filesz / sizeof *entries, MOST_DYNAMIC_ENTRIES);
    if (!elf_file_read(file, segment->p_offset, entries, count * sizeof *entries))
        return false;
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_tag == DT_SONAME)
            return true;
    return false;
}

static bool holds_text(int file, uint64_t offset, uint64_t bytes, const char *text, size_t length) {
    static char room[MOST_NAME_BYTES];
    size_t size = (size_t)MIN(bytes, sizeof room);
    return elf_file_read(file, offset, room, size) && memmem(room, size, text, length);
}

// PROGRAM_UNKNOWN when it depends on the version of glibc.
static enum program_kind judge_program(int file) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    if (!elf_file_read(file, 0, &header, sizeof header) || header.e_machine != ARCH_ELF_MACHINE ||
        header.e_phentsize != sizeof *segments || header.e_phnum > MOST_SEGMENTS ||
        !elf_file_read(file, header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return PROGRAM_FOREIGN;
    for (const ElfW(Phdr) *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_INTERP)
            return holds_text(file, segment->p_offset, segment->p_filesz, "ld-musl",
                              strlen("ld-musl"))
                       ? PROGRAM_OUT_OF_REACH
                       : PROGRAM_UNKNOWN;
        if (segment->p_type == PT_DYNAMIC && has_soname(file, segment))
            return PROGRAM_UNKNOWN;
    }
    return PROGRAM_OUT_OF_REACH;
}

static bool has_name(const struct proc_mapping *mapping, const char *start) {
    return strncmp(strrchr(mapping->path, '/') + 1, start, strlen(start)) == 0;
}

// In doubt it is left to the library, so that no time counts twice.
static bool is_old_libc(const struct folder *folder, const struct proc_mapping *mapping) {
    static const char NEEDED_VERSION[] = "GLIBC_2.34";
    struct root root;
    root_init(&root, folder);
    int file = root_open_mapped(&root, folder, mapping);
    root_deinit(&root);
    ElfW(Shdr) names;
    bool is_old =
        file >= 0 && elf_file_section(file, ".dynstr", &names) &&
        names.sh_size <= MOST_NAME_BYTES &&
        !holds_text(file, names.sh_offset, names.sh_size, NEEDED_VERSION, sizeof NEEDED_VERSION);
    if (file >= 0)
        close(file);
    return is_old;
}

struct search {
    const struct folder *folder;
    bool has_libc, has_library, is_old;
};

static bool note_mapping(void *context, const struct proc_mapping *mapping) {
    struct search *search = context;
    search->has_library |= has_name(mapping, LIBRARY_NAME);
    if (!search->has_libc && (has_name(mapping, "libc.so.6") || has_name(mapping, "libc-2."))) {
        search->has_libc = true;
        search->is_old = is_old_libc(search->folder, mapping);
    }
    return !(search->has_libc && search->has_library);
}

static struct search search_mappings(const struct folder *folder) {
    struct search search = {.folder = folder};
    proc_list_mappings(folder_paths(folder), note_mapping, &search);
    return search;
}

// The loader maps the library before libc, unless an auditor brings a libc of its own. But a list
// that is read meanwhile may have only the latter.
static enum program_kind judge_dynamic_program(const struct folder *folder) {
    struct search search = search_mappings(folder);
    if (search.has_libc && !search.has_library)
        search = search_mappings(folder);
    if (!search.has_libc)
        return PROGRAM_UNKNOWN;
    char auditors[PATH_MAX];
    bool has_library =
        search.has_library || folder_read_variable(folder, "LD_AUDIT", auditors, sizeof auditors);
    return has_library && !search.is_old ? PROGRAM_PRELOADABLE : PROGRAM_OUT_OF_REACH;
}

enum program_kind program_kind_of(const struct folder *folder) {
    int file = proc_open_program(folder_paths(folder));
    if (file < 0)
        return PROGRAM_UNKNOWN;
    enum program_kind kind = judge_program(file);
    close(file);
    return kind == PROGRAM_UNKNOWN ? judge_dynamic_program(folder) : kind;
}
