#include "dump/symbols/stubs.h"

#include <string.h>

#include "dump/base/text.h"

// A stub jumps through a slot of the global offset table, and the slot's relocation says to what.
struct slots {
    text_array names;
    struct map index; // address -> names
};

static const char *name_target(const struct symbol_table *table, Elf *elf, const GElf_Shdr *header,
                               const GElf_Rela *relocation) {
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == R_X86_64_IRELATIVE) {
        struct site resolver = {.address = (uint64_t)relocation->r_addend};
        const struct symbol *symbol = symbol_table_find(table, &resolver);
        return symbol ? symbol_name(symbol) : NULL;
    }
    Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
    GElf_Shdr symbols_header;
    GElf_Sym symbol;
    if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
        !gelf_getshdr(symbols, &symbols_header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
}

static void read_slots(struct slots *slots, const struct symbol_table *table, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *name = name_target(table, elf, &header, &relocation);
            if (name && name[0])
                *map_slot(&slots->index, relocation.r_offset, 0) = ARRAY_PUSH(&slots->names, name);
        }
    }
}

static void add_stubs(struct symbol_table *table, const struct slots *slots, const Elf_Data *code,
                      const GElf_Shdr *header) {
    enum { JUMP_BYTES = 6, SHORT_STUB_BYTES = 8, USUAL_STUB_BYTES = 16 };
    static const uint8_t indirect_jump[] = {0xff, 0x25}; // jmp *OFFSET(%rip)
    const uint8_t *bytes = code->d_buf;
    uint64_t stub_bytes =
        header->sh_entsize == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : USUAL_STUB_BYTES;
    for (size_t at = 0; at + JUMP_BYTES <= code->d_size; at++) {
        if (memcmp(bytes + at, indirect_jump, sizeof indirect_jump) != 0)
            continue;
        int32_t offset = (int32_t)log_get_fixed(bytes + at + sizeof indirect_jump, 4);
        uint64_t slot = header->sh_addr + at + JUMP_BYTES + (uint64_t)(int64_t)offset;
        uint32_t name = map_get(&slots->index, slot, 0);
        uint64_t address = header->sh_addr + at - at % stub_bytes;
        if (name < slots->names.count)
            ARRAY_PUSH(&table->symbols, {.address = address,
                                         .end = address + stub_bytes,
                                         .name = text_format("%s@plt", slots->names.items[name])});
    }
}

void stubs_add_to_table(struct symbol_table *table, const struct elf_file *code) {
    static const char *const section_names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GElf_Ehdr file_header;
    if (!gelf_getehdr(code->elf, &file_header) || file_header.e_machine != EM_X86_64)
        return;
    struct slots slots = {0};
    read_slots(&slots, table, code->elf);
    for (size_t i = 0; i < COUNT_OF(section_names); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_file_section(code, section_names[i], &header);
        const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            add_stubs(table, &slots, data, &header);
    }
    symbol_table_sort(table);
    free(slots.names.items);
    map_deinit(&slots.index);
}
