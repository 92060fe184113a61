#include "profile/symbols/dwarf_calls.h"

#include <dwarf.h>

#include "profile/symbols/dwarf_names.h"

static void add_made_call(struct dwarf_calls *calls, Dwarf_Die *entry, unsigned address_name) {
    Dwarf_Addr address;
    if (dwarf_formaddr(dwarf_attr(entry, address_name, &(Dwarf_Attribute){0}), &address) == 0)
        ARRAY_PUSH(&calls->made, {address, *entry});
}

static void collect(struct dwarf_calls *calls, uint64_t lowest_address, Dwarf_Die *parent,
                    uint32_t caller, unsigned nesting, Dwarf_Off *reached) {
    Dwarf_Die entry;
    if (nesting >= 2 * LOG_MAX_INLINE_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            collect(calls, lowest_address, &entry, caller, nesting + 1, reached);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_made_call(calls, &entry,
                          tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc);
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        uint32_t call = ARRAY_PUSH(&calls->inlined, {.entry = entry, .caller = caller});
        ranges_add_entry(&calls->ranges, &entry, call, lowest_address);
        collect(calls, lowest_address, &entry, call, nesting + 1, reached);
    } while (dwarf_entry_next(&entry, reached));
}

void dwarf_calls_enter(struct dwarf_calls *calls, const struct dwarf_units *units,
                       Dwarf_Die function) {
    if (calls->inlined.count > 0 && calls->inlined.items[0].entry.addr == function.addr)
        return;
    calls->inlined.count = calls->ranges.count = calls->made.count = 0;
    ARRAY_PUSH(&calls->inlined, {.entry = function, .caller = NONE});
    collect(calls, units->lowest_address, &function, 0, 0, &(Dwarf_Off){0});
}

void dwarf_calls_deinit(struct dwarf_calls *calls) {
    free(calls->inlined.items);
    free(calls->ranges.items);
    free(calls->made.items);
}

// Compilers do not always keep a call's ranges within its caller's, so all calls are searched.
uint32_t dwarf_calls_innermost(const struct dwarf_calls *calls, uint64_t address) {
    uint32_t innermost = 0;
    ARRAY_FOR_EACH(range, &calls->ranges)
        if (range->start <= address && address < range->end)
            innermost = range->owner;
    return innermost;
}

const struct inlined_call *dwarf_calls_describe(struct dwarf_calls *calls,
                                                struct dwarf_units *units, uint32_t number) {
    struct inlined_call *call = &calls->inlined.items[number];
    if (call->callee.symbol)
        return call;
    dwarf_describe_function(units, &call->entry, &call->callee);
    call->call_file = dwarf_file_attribute(
        units, dwarf_attr(&call->entry, DW_AT_call_file, &(Dwarf_Attribute){0}));
    call->call_line = dwarf_entry_number(&call->entry, DW_AT_call_line);
    return call;
}

bool dwarf_calls_are_alike(const struct dwarf_calls *one, const struct dwarf_calls *other) {
    bool are_alike = one->inlined.count == other->inlined.count;
    for (uint32_t i = 0; are_alike && i < one->inlined.count; i++)
        are_alike = one->inlined.items[i].caller == other->inlined.items[i].caller;
    return are_alike;
}

bool dwarf_calls_callee(const struct dwarf_calls *calls, uint64_t return_address,
                        Dwarf_Die *callee) {
    ARRAY_FOR_EACH(call, &calls->made)
        if (call->return_address == return_address)
            return dwarf_entry_follow(&call->entry, DW_AT_call_origin, callee) ||
                   dwarf_entry_follow(&call->entry, DW_AT_abstract_origin, callee);
    return false;
}
