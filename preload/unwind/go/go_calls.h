// Finds calls in Go's x86-64 code. Addresses are the file's own, and 0 stands for none.
#ifndef UNWIND_GO_GO_CALLS_H
#define UNWIND_GO_GO_CALLS_H

#include "common/elf/go_tables.h"

// The start of the function that is called directly, just before `return_address`.
uintptr_t go_callee_before(const struct go_tables *tables, uintptr_t return_address);

// The address behind the first call of `entry` in that function.
uintptr_t go_any_call_below(const struct go_tables *tables, uintptr_t entry,
                            uintptr_t return_address);

// The same if there is exactly one. Unless `callee` is 0, the call must be given the function that
// holds that address.
uintptr_t go_only_call_below(const struct go_tables *tables, uintptr_t entry,
                             uintptr_t return_address, uintptr_t callee);

// In the function that defines the closure which holds `address`, the one call that is given it.
uintptr_t go_call_with_closure(const struct go_tables *tables, uintptr_t entry, uintptr_t address);

#endif
