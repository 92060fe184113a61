// The attributes of an entry, including those of the entries that it is a copy or the definition
// of. libdw's dwarf_attr_integrate does the same, but looks for the target of a DW_FORM_ref_sup4 in
// the wrong file (as of 0.188).
#ifndef PROFILE_SYMBOLS_DWARF_ENTRY_H
#define PROFILE_SYMBOLS_DWARF_ENTRY_H

#include <elfutils/libdw.h>
#include <stdbool.h>

// False when the entry has no such reference of its own.
bool dwarf_entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target);

// Moves to the next sibling in a recursive walk, whose levels share `*reached`; that starts as 0.
// False also for a sibling that the walk has passed. Each such link would double the walk's time.
bool dwarf_entry_next(Dwarf_Die *entry, Dwarf_Off *reached);

// The entry that declares an inlined or separately defined function.
Dwarf_Die dwarf_entry_declaration(Dwarf_Die *entry);

Dwarf_Attribute *dwarf_entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *found);
const char *dwarf_entry_text(Dwarf_Die *entry, unsigned name); // NULL when absent
uint32_t dwarf_entry_number(Dwarf_Die *entry, unsigned name);  // 0 when absent

#endif
