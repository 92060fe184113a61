// Rules from the tables that every Go program carries. Most are plain. The few functions of the
// runtime that change stacks are known by name, and get a RULE_GO for go_step.h.
// Those are understood only on x86-64. On ARM, all of Go is unwound like any other code.
#ifndef UNWIND_GO_GO_RULES_H
#define UNWIND_GO_GO_RULES_H

#include "common/elf/go_tables.h"
#include "common/goroutines.h"
#include "unwind/base/entry_status.h"
#include "unwind/base/layout.h"
#include "unwind/base/rule.h"

enum { GO_IS_UNWOUND = ARCH_ELF_MACHINE == EM_X86_64 };
enum { GO_HAS_PLAIN_RULES = GO_IS_UNWOUND || ARCH_ELF_MACHINE == EM_386 };

// What a RULE_GO does. Its `cfa_offset` is right for the stack that the function was called on.
enum go_move {
    GO_INTERRUPTED,   // the runtime has made up the call, in a signal handler
    GO_SIGNAL_RETURN, // it runs on top of the context that a signal has saved
    GO_BY_RECORD,     // only the frame pointer leads back
    GO_SYSTEM_STACK,  // it may have left the goroutine's stack, which has then noted where
    GO_CALL_OF_C,     // it has left that stack, and keeps its depth there in a slot
    GO_CALL_IN_PLACE, // it has stayed on its stack, and keeps the stack pointer in a slot
    GO_CALL_FROM_C,   // it may have left the system stack
    GO_GROWING_STACK, // it has left that stack, and its caller will start again
};

// Zeroed, it has not been searched.
struct go_module {
    struct go_tables tables;
    uint8_t search_count;
    bool is_found;
};

// The image's tables, or NULL. They are read while the image is attached. A search that fails is
// repeated at the next few calls, since the loader may not yet have relocated the image.
const struct go_tables *go_module_tables(struct go_module *module, struct layout *layout);

// For the instruction at `address`, which is a call's last byte if `is_call`.
enum entry_status go_compile_rule(const struct go_tables *tables, uintptr_t address, bool is_call,
                                  struct rule *rule);

// Whether the function at `address` has this name.
bool go_is_in_function(const struct go_tables *tables, uintptr_t address, const char *name);

// False when the runtime's code is not as expected.
bool go_find_layout(const struct go_tables *tables, uintptr_t bias,
                    struct goroutine_layout *layout);

#endif
