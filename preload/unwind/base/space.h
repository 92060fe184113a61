// What a walk is given: an address space, registers and a copy of a stack.
#ifndef UNWIND_BASE_SPACE_H
#define UNWIND_BASE_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/goroutines.h"
#include "libprof/log_format.h"
#include "registers.h"
#include "unwind/base/image.h"

enum unwind_method {
    UNWIND_CFI = 1,
    UNWIND_FRAME_POINTER = 2,
    UNWIND_SCAN = 4,
};

enum { UNWIND_MAX_SEGMENTS = 3 };

// Loaded code, from `start` up to `end`. An address minus `bias` is an address in its tables.
struct unwind_module {
    uintptr_t start, end, bias;
    struct unwind_tables *tables; // NULL when it has none
};

struct frame_state;

// The address space as it was when the stack was copied.
struct unwind_space {
    // The module that holds `address`, or NULL. The answer must stay valid until the walk's
    // frames have been used.
    const struct unwind_module *(*find_module)(void *context, uintptr_t address);
    void *context;
    struct memory_reader memory; // for the fallbacks, which look at instructions
    unsigned methods;            // a set of enum unwind_method
    struct code_memo *memo;      // makes the fallbacks far cheaper (code_memo.h); may be NULL

    // Whether a runtime has reported code at `address`, which may since have been unmapped.
    // May be NULL.
    bool (*is_generated)(void *context, uintptr_t address);

    // Lets a runtime step over the walk's frame with this index, which is in no module. False
    // leaves it to the fallbacks. May be NULL.
    bool (*step_generated)(void *context, size_t index, struct frame_state *state,
                           enum log_trust *trust);
};

// `size` bytes that stood at `address`.
struct unwind_segment {
    uintptr_t address;
    const uint8_t *bytes;
    size_t size;
    bool is_cut; // the stack may go on above the copy
};

struct unwind_start {
    const uintptr_t *registers; // ARCH_REGISTER_COUNT values
    uint32_t known_registers;   // bit n is set when registers[n] holds a value
    // The stack in use and, when that is an alternate signal stack, the one that was interrupted.
    // In Go the thread's other stack follows.
    struct unwind_segment segments[UNWIND_MAX_SEGMENTS];
    size_t segment_count;
    const struct goroutine_place *goroutine; // NULL unless the thread runs Go
};

#endif
