// The side of the tables that the walk sees. Addresses are the file's own.
#ifndef UNWIND_LOOKUP_H
#define UNWIND_LOOKUP_H

#include "unwind/rule_cache.h"
#include "unwind/tables.h"

const struct rule_cache *lookup_cache(const struct unwind_tables *tables);

// Whether `address` lies in an executable segment.
bool lookup_is_code(const struct unwind_tables *tables, uintptr_t address);

// Compiles a rule that the cache lacks. Of all that a walk calls, only this uses libc or libdw.
// The rule, and any other of these tables, is valid until the next miss.
const struct rule *lookup_miss(struct unwind_tables *tables, uintptr_t address,
                               bool is_return_address);

static inline const struct rule *lookup_rule(struct unwind_tables *tables, uintptr_t address,
                                             bool is_return_address) {
    const struct rule *rule =
        rule_cache_slot(lookup_cache(tables), rule_key(address, is_return_address));
    return rule->kind != RULE_EMPTY ? rule : lookup_miss(tables, address, is_return_address);
}

#endif
