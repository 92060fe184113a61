#include "unwind/go/go_calls.h"

#include <string.h>

enum { CALL_BYTES = 5, LEA_BYTES = 7, MOST_FUNCTION_BYTES = 16384, LONGEST_NAME_BYTES = 128 };

// Where an instruction points whose last four bytes, before `end`, are relative to `address`.
static uintptr_t target_of(const uint8_t *end, uintptr_t address) {
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return address + (uintptr_t)distance;
}

// Whether this is a `lea` of the closure's code, or of the constant that stands for it.
static bool loads_closure(const struct go_tables *tables, const uint8_t *at, uintptr_t address,
                          uintptr_t closure) {
    if ((at[0] & ~4) != 0x48 || at[1] != 0x8d || (at[2] & ~0x38) != 0x05)
        return false;
    uintptr_t target = target_of(at + LEA_BYTES, address + LEA_BYTES), word;
    return target == closure ||
           (memory_read(tables->memory, &word, target, sizeof word) == sizeof word &&
            word - (uintptr_t)tables->bias == closure);
}

enum choice { THE_ONLY, THE_FIRST };

// With a closure, only the first call after each load of it counts.
static uintptr_t find_call(const struct go_tables *tables, const struct go_function *function,
                           uintptr_t entry, uintptr_t closure, enum choice choice) {
    uint8_t code[MOST_FUNCTION_BYTES + LEA_BYTES];
    uintptr_t start = (uintptr_t)function->start, found = 0;
    size_t size = (size_t)(function->end - function->start);
    if (size > MOST_FUNCTION_BYTES || memory_read(tables->memory, code, start, size) != size)
        return 0;
    memset(code + size, 0, LEA_BYTES);
    bool is_wanted = !closure;
    for (size_t at = 0; at < size; at++) {
        is_wanted = is_wanted || loads_closure(tables, code + at, start + at, closure);
        uintptr_t behind = start + at + CALL_BYTES;
        if (!is_wanted || code[at] != 0xe8 || target_of(code + at + CALL_BYTES, behind) != entry)
            continue;
        if (found)
            return choice == THE_FIRST ? found : 0;
        found = behind;
        is_wanted = !closure;
    }
    return found;
}

static bool find_callee(const struct go_tables *tables, uintptr_t return_address,
                        struct go_function *function) {
    uint8_t call[CALL_BYTES];
    return memory_read(tables->memory, call, return_address - sizeof call, sizeof call) ==
               sizeof call &&
           call[0] == 0xe8 &&
           go_function_at(tables, target_of(call + sizeof call, return_address), function);
}

uintptr_t go_callee_before(const struct go_tables *tables, uintptr_t return_address) {
    struct go_function function;
    return find_callee(tables, return_address, &function) ? (uintptr_t)function.start : 0;
}

uintptr_t go_only_call_below(const struct go_tables *tables, uintptr_t entry,
                             uintptr_t return_address, uintptr_t callee) {
    struct go_function function, given = {0};
    return (!callee || go_function_at(tables, callee, &given)) &&
                   find_callee(tables, return_address, &function)
               ? find_call(tables, &function, entry, (uintptr_t)given.start, THE_ONLY)
               : 0;
}

uintptr_t go_any_call_below(const struct go_tables *tables, uintptr_t entry,
                            uintptr_t return_address) {
    struct go_function function;
    return find_callee(tables, return_address, &function)
               ? find_call(tables, &function, entry, 0, THE_FIRST)
               : 0;
}

// A closure is named after the function that holds it, and follows that and its other closures.
uintptr_t go_call_with_closure(const struct go_tables *tables, uintptr_t entry, uintptr_t address) {
    enum { MOST_SIBLINGS = 8 };
    struct go_function closure, function;
    char name[LONGEST_NAME_BYTES], parent[LONGEST_NAME_BYTES];
    if (!go_function_at(tables, address, &closure))
        return 0;
    go_string(tables, tables->names, closure.name, name, sizeof name);
    char *last_part = strrchr(name, '.');
    if (!last_part)
        return 0;
    *last_part = '\0';
    function = closure;
    for (int i = 0; i < MOST_SIBLINGS && go_function_at(tables, function.start - 1, &function);
         i++) {
        go_string(tables, tables->names, function.name, parent, sizeof parent);
        if (strcmp(parent, name) == 0)
            return find_call(tables, &function, entry, (uintptr_t)closure.start, THE_ONLY);
    }
    return 0;
}
