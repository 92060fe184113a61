#include "profile/symbols/dwarf_unit.h"

#include <dwarf.h>

#include "base/text.h"

// A limit for DWARF that is damaged into an absurd nesting.
enum { MOST_NESTING = 512 };

static bool is_scope(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

static void index_children(struct dwarf_unit *unit, Dwarf_Die *parent, uint32_t parent_scope,
                           uint64_t lowest_address, unsigned nesting, Dwarf_Off *reached) {
    Dwarf_Die entry;
    if (nesting > MOST_NESTING || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        uint32_t scope = parent_scope;
        if (is_scope(tag))
            scope = ARRAY_PUSH(&unit->scopes, {dwarf_dieoffset(&entry), entry, parent_scope});
        else if (tag != DW_TAG_lexical_block)
            continue;
        if (tag == DW_TAG_subprogram)
            ranges_add_entry(&unit->functions, &entry, scope, lowest_address);
        index_children(unit, &entry, scope, lowest_address, nesting + 1, reached);
    } while (dwarf_entry_next(&entry, reached));
}

static uint64_t lowest_code_address(Elf *elf) {
    uint64_t lowest = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            header.sh_addr < lowest)
            lowest = header.sh_addr;
    return lowest;
}

static uint32_t number_of(struct dwarf_units *units, Dwarf_CU *handle) {
    uint32_t number = map_get(&units->by_handle, (uintptr_t)handle, 0);
    Dwarf_Die entry;
    if (number != NONE || !dwarf_cu_die(handle, &entry, NULL, NULL, NULL, NULL, NULL, NULL))
        return number;
    struct dwarf_unit *unit = allocate(1, sizeof *unit);
    unit->entry = entry;
    return *map_slot(&units->by_handle, (uintptr_t)handle, 0) = ARRAY_PUSH(&units->list, unit);
}

bool dwarf_units_open(struct dwarf_units *units) {
    if (!dwarf_files_open(&units->files))
        return false;
    units->lowest_address = lowest_code_address(units->files.debug_file->elf);
    Dwarf_Die entry;
    for (Dwarf_CU *handle = NULL;
         dwarf_get_units(units->files.dwarf, handle, &handle, NULL, NULL, &entry, NULL) == 0;) {
        uint32_t number = entry.addr ? number_of(units, handle) : NONE;
        if (number != NONE)
            ranges_add_entry(&units->ranges, &entry, number, units->lowest_address);
    }
    ranges_sort(&units->ranges);
    return units->list.count > 0;
}

void dwarf_unit_forget(struct dwarf_unit *unit) {
    free(unit->scopes.items);
    free(unit->functions.items);
    *unit = (struct dwarf_unit){.entry = unit->entry, .contents = unit->contents};
}

void dwarf_units_close(struct dwarf_units *units) {
    ARRAY_FOR_EACH(unit, &units->list) {
        dwarf_unit_forget(*unit);
        free(*unit);
    }
    free(units->list.items);
    free(units->ranges.items);
    map_deinit(&units->by_handle);
    dwarf_files_close(&units->files);
}

static struct dwarf_unit *indexed(struct dwarf_units *units, uint32_t number) {
    struct dwarf_unit *unit = number == NONE ? NULL : units->list.items[number];
    if (!unit || unit->is_indexed)
        return unit;
    unit->is_indexed = true;
    if (!unit->contents.addr)
        unit->contents = dwarf_files_contents(&units->files, unit->entry);
    *map_slot(&units->by_handle, (uintptr_t)unit->contents.cu, 0) = number;
    index_children(unit, &unit->contents, NONE, units->lowest_address, 0, &(Dwarf_Off){0});
    ranges_sort(&unit->functions);
    return unit;
}

struct dwarf_unit *dwarf_units_at(struct dwarf_units *units, uint64_t address) {
    return indexed(units, ranges_find(&units->ranges, address));
}

struct dwarf_unit *dwarf_units_holding(struct dwarf_units *units, Dwarf_Die *entry) {
    return indexed(units, number_of(units, entry->cu));
}

uint32_t dwarf_unit_scope_of(const struct dwarf_unit *unit, Dwarf_Die *entry) {
    uint32_t scope = LAST_UP_TO(&unit->scopes, offset, dwarf_dieoffset(entry));
    return scope != NONE && unit->scopes.items[scope].entry.addr == entry->addr ? scope : NONE;
}

const char *dwarf_source_path(Dwarf_Die *unit_entry, const char *path) {
    const char *folder = dwarf_entry_text(unit_entry, DW_AT_comp_dir);
    if (!path)
        return text_from("");
    // libdw has put a relative build folder in front already.
    if (path[0] == '/' || !folder || folder[0] != '/')
        return text_from(path);
    return text_format("%s/%s", folder, text_starts_with(path, "./") ? path + 2 : path);
}

const char *dwarf_file_attribute(const struct dwarf_units *units, Dwarf_Attribute *attribute) {
    Dwarf_Word number;
    Dwarf_Half version;
    Dwarf_Die unit_entry;
    Dwarf_Files *files;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &unit_entry, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5))
        return text_from("");
    // The files of a split part are those of its skeleton.
    uint32_t known = map_get(&units->by_handle, (uintptr_t)attribute->cu, 0);
    if (known != NONE)
        unit_entry = units->list.items[known]->entry;
    if (dwarf_getsrcfiles(&unit_entry, &files, NULL) != 0)
        return text_from("");
    return dwarf_source_path(&unit_entry, dwarf_filesrc(files, (size_t)number, NULL, NULL));
}
