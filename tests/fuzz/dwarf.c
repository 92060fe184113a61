// Asks a program's DWARF for functions, lines, folded copies and the members of variables.
//
// Each part of the input is a section: its name, a NUL and its bytes. After an empty part come the
// sections of a second file, which is the .dwo, the .dwp or the file that `dwz` has made.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "fuzz/elfutils.h"
#include "fuzz/support.h"
#include "profile/symbols/debuginfod.h"
#include "profile/symbols/dwarf.h"

enum { MOST_SECTIONS = 24, MOST_NAME_BYTES = 32, MOST_FILE_BYTES = 1 << 16 };
enum { CODE_ADDRESS = 0x40, MOST_SYMBOLS = 8, MOST_SYMBOL_BYTES = 96 };

// A read that runs over the last section's end finds zeros, and not whatever is mapped next.
enum { PADDING_BYTES = 4096 };

// A descriptor's number is written into a path, whose length must not depend on those inherited.
enum { FIRST_DESCRIPTOR = 100 };

#define PROGRAM_PATH "/app"

static int program_descriptor, companion_descriptor;

struct file_image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[MOST_SECTIONS];
    char names[MOST_SECTIONS][MOST_NAME_BYTES];
    uint8_t bytes[MOST_FILE_BYTES + PADDING_BYTES];
};

// A symbol table's names are in the section after it.
static Elf64_Shdr header_for(const char *name, uint32_t number) {
    if (strcmp(name, ".symtab") == 0)
        return (Elf64_Shdr){
            .sh_type = SHT_SYMTAB, .sh_link = number + 1, .sh_entsize = sizeof(Elf64_Sym)};
    return (Elf64_Shdr){.sh_type = strcmp(name, ".strtab") == 0       ? SHT_STRTAB
                                   : text_starts_with(name, ".note.") ? SHT_NOTE
                                                                      : SHT_PROGBITS};
}

static void write_elf(int descriptor, struct fuzz_bytes *input) {
    static struct file_image image;
    memset(&image, 0, sizeof image);
    image.sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct file_image, names),
                                     .sh_size = sizeof image.names};
    image.sections[2] = (Elf64_Shdr){
        .sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = CODE_ADDRESS};
    uint16_t count = 3;
    size_t used = 0;
    for (struct fuzz_bytes part; (part = fuzz_take_part(input)).size > 0;) {
        size_t name_bytes = strnlen((const char *)part.start, part.size) + 1;
        if (count == MOST_SECTIONS || name_bytes > lesser(part.size, MOST_NAME_BYTES) ||
            used + part.size > MOST_FILE_BYTES)
            continue;
        Elf64_Shdr *section = &image.sections[count];
        *section = header_for(memcpy(image.names[count], part.start, name_bytes), count);
        section->sh_name = count++ * MOST_NAME_BYTES;
        section->sh_offset = offsetof(struct file_image, bytes) + used;
        section->sh_size = part.size - name_bytes;
        memcpy(image.bytes + used, part.start + name_bytes, section->sh_size);
        used += (section->sh_size + 7) & ~7U;
    }
    image.header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct file_image, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = count,
        .e_shstrndx = 1};
    size_t size = offsetof(struct file_image, bytes) + used + PADDING_BYTES;
    FUZZ_REQUIRE(pwrite(descriptor, &image, size, 0) == (ssize_t)size);
    FUZZ_REQUIRE(ftruncate(descriptor, (off_t)size) == 0);
}

__typeof__(elf_file_open) __real_elf_file_open;

// Any path but the program's leads to the second file, if that is of the kind that it names.
bool __wrap_elf_file_open(struct elf_file *file, const char *path) {
    int descriptor = strcmp(path, PROGRAM_PATH) == 0 ? program_descriptor : companion_descriptor;
    FUZZ_REQUIRE(__real_elf_file_open(file, text_format("/proc/self/fd/%d", descriptor)));
    file->path = text_raw(path, strlen(path));
    if (!text_ends_with(path, ".dwp") || elf_file_section(file, ".debug_cu_index", &(GElf_Shdr){0}))
        return true;
    elf_file_close(file);
    return false;
}

const char *debuginfod_fetch(enum served_file kind, const char *build_id, const char *subject) {
    (void)kind, (void)build_id, (void)subject;
    return NULL;
}

// Texts are compared by their addresses, and printed as they are.
static void check_text(const char *text) { FUZZ_REQUIRE(text && text_from(text) == text); }

static void check_chain(place_array *chain) {
    FUZZ_REQUIRE(chain->count <= LOG_MAX_INLINE_DEPTH);
    ARRAY_FOR_EACH(place, chain) {
        check_text(place->symbol);
        check_text(place->file);
        check_text(place->declared_file);
    }
    chain->count = 0;
}

static uint64_t bytes_to_ask_about(uint64_t address, uint64_t end) {
    return lesser(end - address, MOST_SYMBOL_BYTES);
}

static void ask_about_callers(struct dwarf_index *index, const struct symbol_table *table,
                              const struct symbol *callee, place_array *chain) {
    for (uint32_t i = 0; i < lesser(table->symbols.count, MOST_SYMBOLS); i++) {
        const struct symbol *caller = &table->symbols.items[i];
        for (uint64_t at = 1; at <= bytes_to_ask_about(caller->address, caller->end); at++) {
            const struct symbol *called = dwarf_index_find_called(index, callee->address, callee,
                                                                  caller->address + at, chain);
            FUZZ_REQUIRE(!called || (called->address == callee->address && chain->count > 0));
            check_chain(chain);
        }
    }
}

static void ask_about_functions(struct dwarf_index *index, const struct symbol_table *table) {
    static place_array chain;
    chain.count = 0;
    for (uint32_t i = 0; i < lesser(table->symbols.count, MOST_SYMBOLS); i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        FUZZ_REQUIRE(!dwarf_index_find(index, symbol->address, NULL, &chain));
        check_chain(&chain);
        for (uint64_t at = 0; at < bytes_to_ask_about(symbol->address, symbol->end); at += 7) {
            const struct symbol *naming =
                dwarf_index_find(index, symbol->address + at, symbol, &chain);
            FUZZ_REQUIRE(naming ? naming->address == symbol->address : chain.count > 0);
            check_chain(&chain);
        }
        if (symbol_table_has_aliases(table, symbol))
            ask_about_callers(index, table, symbol, &chain);
    }
}

static void ask_about_variables(struct dwarf_index *index, const struct symbol_table *table) {
    for (uint32_t i = 0; i < lesser(table->objects.count, MOST_SYMBOLS); i++) {
        const struct object_symbol *object = &table->objects.items[i];
        for (uint64_t at = 0; at < bytes_to_ask_about(object->address, object->end); at += 13) {
            uint64_t rest = at;
            check_text(dwarf_index_find_member(index, object->address, &rest));
            FUZZ_REQUIRE(rest <= at);
        }
    }
}

static void read_program(void) {
    struct elf_file file;
    FUZZ_REQUIRE(elf_file_open(&file, PROGRAM_PATH));
    struct symbol_table table = {.wants_objects = true};
    symbol_table_add_file(&table, &file);
    symbol_table_sort(&table);
    struct profile profile = {0};
    const struct module module = {.raw_path = PROGRAM_PATH, .code_path = "", .name = "app"};
    const struct search_paths paths = {.sysroot = ""};
    struct dwarf_index *index = dwarf_index_create(&file, &table, &profile, &module, &paths);
    if (index) {
        ask_about_functions(index, &table);
        ask_about_variables(index, &table);
    }
    FUZZ_REQUIRE((profile.warnings.count > 0) == (!index || dwarf_index_is_incomplete(index)));
    for (uint32_t i = 0; i < profile.warnings.count; i++)
        check_text(profile.warnings.items[i]);
    dwarf_index_destroy(index);
    free(profile.warnings.items);
    symbol_table_deinit(&table);
    elf_file_close(&file);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_bytes);

// DWARF is full of offsets, so most changes leave all other bytes in their places.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_bytes, unsigned seed) {
    enum { WINDOW_BYTES = 8, ONE_IN = 8 };
    if (size <= WINDOW_BYTES || seed % ONE_IN == 0)
        return LLVMFuzzerMutate(data, size, most_bytes);
    LLVMFuzzerMutate(data + seed / ONE_IN % (size - WINDOW_BYTES), WINDOW_BYTES, WINDOW_BYTES);
    return size;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    at_quick_exit(abort);
    do
        program_descriptor = memfd_create("program", 0);
    while (program_descriptor >= 0 && program_descriptor < FIRST_DESCRIPTOR);
    companion_descriptor = memfd_create("companion", 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_bytes input = {data, size};
    write_elf(program_descriptor, &input);
    write_elf(companion_descriptor, &input);
    fuzz_with_elfutils(read_program);
    text_forget_all();
    return 0;
}
