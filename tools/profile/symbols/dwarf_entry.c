#include "profile/symbols/dwarf_entry.h"

#include <dwarf.h>

// A limit for DWARF that is damaged into a cycle.
enum { MOST_REFERENCES = 16 };

bool dwarf_entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute reference;
    if (!dwarf_attr(entry, name, &reference))
        return false;
    if (reference.form == DW_FORM_ref_sup4)
        reference.form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(&reference, target);
}

bool dwarf_entry_next(Dwarf_Die *entry, Dwarf_Off *reached) {
    Dwarf_Off offset = dwarf_dieoffset(entry);
    if (offset > *reached)
        *reached = offset;
    return dwarf_siblingof(entry, entry) == 0 && dwarf_dieoffset(entry) > *reached;
}

static bool step_to_origin(Dwarf_Die *entry) {
    Dwarf_Die origin;
    if (!dwarf_entry_follow(entry, DW_AT_abstract_origin, &origin) &&
        !dwarf_entry_follow(entry, DW_AT_specification, &origin))
        return false;
    *entry = origin;
    return true;
}

Dwarf_Die dwarf_entry_declaration(Dwarf_Die *entry) {
    Dwarf_Die declaration = *entry;
    for (unsigned i = 0; i < MOST_REFERENCES && step_to_origin(&declaration); i++)
        continue;
    return declaration;
}

Dwarf_Attribute *dwarf_entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *found) {
    Dwarf_Die holder = *entry;
    for (unsigned i = 0; !dwarf_attr(&holder, name, found); i++)
        if (i == MOST_REFERENCES || !step_to_origin(&holder))
            return NULL;
    return found;
}

const char *dwarf_entry_text(Dwarf_Die *entry, unsigned name) {
    return dwarf_formstring(dwarf_entry_attribute(entry, name, &(Dwarf_Attribute){0}));
}

uint32_t dwarf_entry_number(Dwarf_Die *entry, unsigned name) {
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_entry_attribute(entry, name, &(Dwarf_Attribute){0}), &value);
    return (uint32_t)value;
}
