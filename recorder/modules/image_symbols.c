#include "recorder/modules/image_symbols.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/elf/go_tables.h"
#include "recorder/modules/image_file.h"
#include "recorder/modules/image_lines.h"

enum {
    GRANULE_BYTES = 64, // logged frames are remembered by one bit for this much code
    MOST_SAVED_BYTES = 32 << 20,
    MOST_EXPORTED_SYMBOLS = 1 << 18,
};

// `bytes` holds one of these after another, each followed by its name and padded to 8 bytes.
struct saved_symbol {
    uint64_t address;
    uint32_t size, name_bytes;
};

struct saved_symbols {
    size_t used, capacity;
    bool is_full_table;
    _Alignas(8) uint8_t bytes[];
};

static size_t room_for(size_t name_bytes) {
    return sizeof(struct saved_symbol) + ((name_bytes + 7) & ~(size_t)7);
}

static void save(struct image *image, const GElf_Sym *symbol, const char *name) {
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_shndx == SHN_UNDEF ||
        symbol->st_size == 0 || symbol->st_size > UINT32_MAX || !name)
        return;
    size_t name_bytes = strnlen(name, LOG_MAX_STRING_BYTES);
    struct saved_symbols *saved = image->symbols;
    size_t needed = saved->used + room_for(name_bytes);
    if (needed > saved->capacity) {
        saved = needed <= MOST_SAVED_BYTES ? realloc(saved, sizeof *saved + 2 * needed) : NULL;
        if (!saved)
            return;
        saved->capacity = 2 * needed;
        image->symbols = saved;
    }
    struct saved_symbol *entry = (struct saved_symbol *)(saved->bytes + saved->used);
    *entry =
        (struct saved_symbol){symbol->st_value, (uint32_t)symbol->st_size, (uint32_t)name_bytes};
    memcpy(entry + 1, name, name_bytes);
    saved->used = needed;
}

static void load_section(struct image *image, Elf *elf, GElf_Word type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gelf_getshdr(section, &header) || header.sh_type != type ||
            header.sh_size > MOST_SAVED_BYTES)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            save(image, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name));
    }
}

static void load_from_file(struct image *image) {
    int descriptor = image_file_borrow(image);
    elf_version(EV_CURRENT);
    Elf *elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ, NULL);
    // A loader started by hand, or a race with a rename, can make the open file another one.
    if (elf && build_id_is_in_file(descriptor, image->build_id, image->build_id_bytes)) {
        load_section(image, elf, SHT_SYMTAB);
        image->symbols->is_full_table = image->symbols->used > 0;
        if (image->symbols->used == 0)
            load_section(image, elf, SHT_DYNSYM);
    }
    elf_end(elf);
}

// The run-time address in a dynamic entry, which the loader has relocated unless it is read-only.
static uintptr_t dynamic_address(const struct image *image, ElfW(Sxword) tag) {
    ElfW(Dyn) entry;
    for (uintptr_t at = image->bias + image->dynamic;
         at < image->bias + image->end &&
         memory_read(images_target(image->set)->memory, &entry, at, sizeof entry) == sizeof entry &&
         entry.d_tag != DT_NULL;
         at += sizeof entry)
        if (entry.d_tag == tag)
            return entry.d_un.d_ptr + (entry.d_un.d_ptr < image->end ? image->bias : 0);
    return 0;
}

static uint32_t word_at(const struct image *image, uintptr_t table, size_t index) {
    uint32_t word;
    return memory_read(images_target(image->set)->memory, &word, table + index * sizeof word,
                       sizeof word) == sizeof word
               ? word
               : 1;
}

// Only the hash tables say how many dynamic symbols there are.
static size_t count_exported(const struct image *image) {
    uintptr_t table = dynamic_address(image, DT_HASH);
    if (table)
        return word_at(image, table, 1);
    table = dynamic_address(image, DT_GNU_HASH);
    if (!table)
        return 0;
    size_t bucket_count = MIN(word_at(image, table, 0), MOST_EXPORTED_SYMBOLS),
           first = word_at(image, table, 1);
    uintptr_t buckets =
        table + 4 * sizeof(uint32_t) + word_at(image, table, 2) * sizeof(ElfW(Addr));
    size_t last = 0;
    for (size_t bucket = bucket_count; bucket > 0 && last == 0; bucket--)
        last = word_at(image, buckets, bucket - 1);
    while (last >= first && last < MOST_EXPORTED_SYMBOLS &&
           !(word_at(image, buckets, bucket_count + last - first) & 1))
        last++;
    return last + 1;
}

static void load_from_memory(struct image *image) {
    uintptr_t symbols = dynamic_address(image, DT_SYMTAB),
              names = dynamic_address(image, DT_STRTAB);
    size_t count = symbols && names ? count_exported(image) : 0;
    for (size_t i = 0; i < MIN(count, MOST_EXPORTED_SYMBOLS); i++) {
        ElfW(Sym) entry;
        char name[2048];
        if (memory_read(images_target(image->set)->memory, &entry, symbols + i * sizeof entry,
                        sizeof entry) != sizeof entry)
            break;
        name[memory_read(images_target(image->set)->memory, name, names + entry.st_name,
                         sizeof name - 1)] = '\0';
        GElf_Sym symbol = {.st_info = entry.st_info,
                           .st_shndx = entry.st_shndx,
                           .st_value = entry.st_value,
                           .st_size = entry.st_size};
        save(image, &symbol, name);
    }
}

void image_symbols_load(struct image *image) {
    if (image->symbols || !(image->symbols = calloc(1, sizeof *image->symbols)))
        return;
    load_from_file(image);
    if (image->symbols->used == 0 && image->is_loaded && image->dynamic)
        load_from_memory(image);
}

static size_t granule_map_bytes(const struct image *image) {
    return (image->end - image->start) / GRANULE_BYTES / 8 + 1;
}

void image_symbols_note_frame(struct image *image, uintptr_t address) {
    if (!image->unnamed_granules)
        image->unnamed_granules = calloc(granule_map_bytes(image), 1);
    if (!image->unnamed_granules || address < image->start || address >= image->end)
        return;
    size_t granule = (address - image->start) / GRANULE_BYTES;
    image->unnamed_granules[granule / 8] |= (uint8_t)(1 << granule % 8);
    image->has_unnamed_granules = true;
    image_lines_note_frame(image, address);
}

static bool is_wanted(const struct image *image, const struct saved_symbol *symbol) {
    if (symbol->address < image->start || symbol->address >= image->end)
        return false;
    uint64_t first = symbol->address - image->start;
    uint64_t last = MIN(first + symbol->size, image->end - image->start) - 1;
    for (uint64_t granule = first / GRANULE_BYTES; granule <= last / GRANULE_BYTES; granule++)
        if (image->unnamed_granules[granule / 8] >> granule % 8 & 1)
            return true;
    return false;
}

// A stripped Go program has its names in memory, and Go is never unloaded.
static void write_go_names(struct image *image) {
    const struct go_tables *tables = unwind_tables_go(image->tables);
    struct go_function function;
    for (uint32_t i = 0;
         tables && i < tables->function_count && go_function_by_index(tables, i, &function); i++) {
        struct saved_symbol symbol = {function.start, (uint32_t)(function.end - function.start), 0};
        if (symbol.size == 0 || !is_wanted(image, &symbol))
            continue;
        char name[2048];
        go_string(tables, tables->names, function.name, name, sizeof name);
        record_symbol(image->set->stream, image->log_id, symbol.address, symbol.size, name,
                      strlen(name));
    }
}

void image_symbols_write(struct image *image) {
    if (!image->has_unnamed_granules)
        return;
    image_symbols_load(image);
    for (size_t at = 0; image->symbols && at < image->symbols->used;) {
        const struct saved_symbol *symbol = (const void *)(image->symbols->bytes + at);
        at += room_for(symbol->name_bytes);
        if (is_wanted(image, symbol))
            record_symbol(image->set->stream, image->log_id, symbol->address, symbol->size,
                          (const char *)(symbol + 1), symbol->name_bytes);
    }
    if (!image->symbols || !image->symbols->is_full_table)
        write_go_names(image);
    image_lines_write(image);
    image_symbols_forget_frames(image);
}

size_t image_symbols_bytes(const struct image *image) {
    return image->symbols ? image->symbols->capacity : 0;
}

void image_symbols_forget_frames(struct image *image) {
    free(image->unnamed_granules);
    image->unnamed_granules = NULL;
    image->has_unnamed_granules = false;
    image_lines_forget_frames(image);
}

void image_symbols_free(struct image *image) {
    image_symbols_forget_frames(image);
    free(image->symbols);
    image->symbols = NULL;
}
