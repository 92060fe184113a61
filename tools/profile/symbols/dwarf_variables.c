#include "profile/symbols/dwarf_variables.h"

#include <dwarf.h>

// A limit for DWARF that is damaged into an absurd nesting.
enum { MOST_NESTING = 64 };

static bool find_address(Dwarf_Die *variable, Dwarf_Addr *address) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return false;
    *address = operations->number;
    if (operations->atom != DW_OP_addrx && operations->atom != DW_OP_GNU_addr_index)
        return operations->atom == DW_OP_addr;
    return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
           dwarf_formaddr(&indexed, address) == 0;
}

static void add_children(struct dwarf_variables *variables, Dwarf_Die *parent, unsigned nesting,
                         Dwarf_Off *reached) {
    Dwarf_Die entry;
    if (nesting > MOST_NESTING || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        Dwarf_Addr address;
        if (tag == DW_TAG_variable && find_address(&entry, &address))
            *map_slot(&variables->by_address, address, 0) = ARRAY_PUSH(&variables->entries, entry);
        else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
                 tag == DW_TAG_lexical_block)
            add_children(variables, &entry, nesting + 1, reached);
    } while (dwarf_entry_next(&entry, reached));
}

static void search_unit(struct dwarf_variables *variables, struct dwarf_units *units,
                        uint32_t number) {
    uint32_t *searched = map_slot(&variables->searched, number, 0);
    if (*searched != NONE)
        return;
    *searched = 0;
    struct dwarf_unit *unit = units->list.items[number];
    if (!unit->contents.addr)
        unit->contents = dwarf_files_contents(&units->files, unit->entry);
    add_children(variables, &unit->contents, 0, &(Dwarf_Off){0});
}

// The units whose code has been named come first, since a lock mostly lies near its users.
bool dwarf_variables_find(struct dwarf_variables *variables, struct dwarf_units *units,
                          uint64_t address, Dwarf_Die *found) {
    uint32_t index = map_get(&variables->by_address, address, 0);
    for (int pass = 0; pass < 2 && variables->searched.count < units->list.count; pass++)
        for (uint32_t i = 0; index == NONE && i < units->list.count; i++)
            if (pass == 1 || units->list.items[i]->is_indexed) {
                search_unit(variables, units, i);
                index = map_get(&variables->by_address, address, 0);
            }
    if (index != NONE)
        *found = variables->entries.items[index];
    return index != NONE;
}

void dwarf_variables_deinit(struct dwarf_variables *variables) {
    free(variables->entries.items);
    map_deinit(&variables->by_address);
    map_deinit(&variables->searched);
}
