// Reading code takes a system call, and generated code has no tables in which a rule could be
// cached. The memo keeps what was learnt from the code at recent addresses. Code can be replaced
// without notice, so each answer serves a limited number of times.
#ifndef UNWIND_FALLBACK_CODE_MEMO_H
#define UNWIND_FALLBACK_CODE_MEMO_H

#include "unwind/arch/code.h"
#include "unwind/base/space.h"

enum { CODE_MEMO_SLOTS = 4096 };

struct code_site {
    enum arch_site_kind kind;
    union {
        uintptr_t callee;         // of a direct call, beyond any linker's stub
        uintptr_t context_offset; // of a signal's trampoline
    };
};

struct code_memo_slot {
    uint64_t key;
    const struct unwind_module *module;
    const struct unwind_tables *tables; // a later module may have the same address
    uint16_t use_count;
    bool has_site, has_frame, has_proof;
    struct code_site site;
    struct arch_frame frame, proof;
};

// Zeroed, it is ready for use. Only code without tables makes the walk touch it.
struct code_memo {
    struct code_memo_slot slots[CODE_MEMO_SLOTS];
};

// What kind of return address this is, if any. `module` holds it, or is NULL.
struct code_site code_memo_site(const struct unwind_space *space,
                                const struct unwind_module *module, uintptr_t pointer);

// The shape of the frame of the code at `pointer`.
struct arch_frame code_memo_frame(const struct unwind_space *space,
                                  const struct unwind_module *module, uintptr_t pointer,
                                  bool is_return_address);

// The same as far as it can be proven.
struct arch_frame code_memo_proof(const struct unwind_space *space,
                                  const struct unwind_module *module, uintptr_t pointer,
                                  bool is_return_address);

#endif
