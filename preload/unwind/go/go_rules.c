#include "unwind/go/go_rules.h"

#include <string.h>
#include <sys/param.h>

#include "common/elf/go_search.h"

enum { LONGEST_NAME_BYTES = 32, MOST_CODE_BYTES = 512, MOST_SEARCHES = 4 };

static size_t read_image(void *context, void *to, uintptr_t from, size_t bytes) {
    const struct layout *layout = context;
    struct memory_reader memory = layout->table_memory.read ? layout->table_memory : layout->memory;
    return layout->is_attached ? memory_read(memory, to, layout->bias + from, bytes) : 0;
}

// The search reads data that changes, and reads it once, so it passes by the kept pages.
static size_t read_afresh(void *context, void *to, uintptr_t from, size_t bytes) {
    const struct layout *layout = context;
    return memory_read(layout->memory, to, layout->bias + from, bytes);
}

const struct go_tables *go_module_tables(struct go_module *module, struct layout *layout) {
    if (!module->is_found && module->search_count < MOST_SEARCHES && layout->is_attached) {
        struct go_image image = {
            .memory = {read_afresh, layout}, .bias = layout->bias, .word_bytes = WORD_BYTES};
        for (size_t i = 0; i < layout->segment_count; i++) {
            const ElfW(Phdr) *segment = &layout->segments[i];
            go_image_add_segment(&image, segment->p_type, segment->p_flags,
                                 (struct go_part){segment->p_vaddr, segment->p_filesz});
        }
        bool is_go = go_image_is_go(&image);
        module->search_count = is_go ? (uint8_t)(module->search_count + 1) : MOST_SEARCHES;
        module->is_found = is_go && go_image_find_tables(&image, &module->tables);
        module->tables.memory = (struct memory_reader){read_image, layout};
    }
    return module->is_found && layout->is_attached ? &module->tables : NULL;
}

static bool is_named(const struct go_tables *tables, const struct go_function *function,
                     const char *name) {
    char own[LONGEST_NAME_BYTES];
    go_string(tables, tables->names, function->name, own, sizeof own);
    return strcmp(own, name) == 0;
}

bool go_is_in_function(const struct go_tables *tables, uintptr_t address, const char *name) {
    struct go_function function;
    return go_function_at(tables, address, &function) && is_named(tables, &function, name);
}

// The start of a function. Zeros follow, so that a pattern's operands can be read unchecked.
struct code {
    size_t size;
    uint8_t bytes[MOST_CODE_BYTES + 32];
};

static void read_code(const struct go_tables *tables, const struct go_function *function,
                      struct code *code) {
    *code = (struct code){0};
    code->size = memory_read(tables->memory, code->bytes, (uintptr_t)function->start,
                             (size_t)MIN(function->end - function->start, MOST_CODE_BYTES));
}

#define HAS(at, pattern) (memcmp(at, pattern, sizeof(pattern) - 1) == 0)
#define FIND(at, size, pattern) ((const uint8_t *)memmem(at, size, pattern, sizeof(pattern) - 1))

// The offset of the first `mov d8(%reg),%rsp`, `mov %reg,%rsp` or `and $n,%rsp`, or else 0.
static size_t first_switch(const struct code *code) {
    for (const uint8_t *at = code->bytes; at < code->bytes + code->size; at++)
        if (((at[0] & ~1) == 0x48 && at[1] == 0x8b && (at[2] & ~7) == 0x60) ||
            ((at[0] & ~4) == 0x48 && at[1] == 0x89 && (at[2] & ~0x38) == 0xc4) ||
            HAS(at, "\x48\x83\xe4"))
            return (size_t)(at - code->bytes);
    return 0;
}

static void set_move(struct rule *rule, enum go_move move, uint8_t slot) {
    rule->kind = RULE_GO;
    rule->go.move = (uint8_t)move;
    rule->go.slot = slot;
}

// What asmcgocall loads after its call shows which way it has come, and where it keeps what.
static void judge_call_of_c(const uint8_t *next, struct rule *rule) {
    enum { REACH_BYTES = 16 };
    const uint8_t *load_of_g = FIND(next, REACH_BYTES, "\x48\x8b\x7c\x24");
    if (HAS(next, "\x48\x8b\x34\x24"))
        set_move(rule, GO_CALL_IN_PLACE, 0);
    else if (HAS(next, "\x48\x8b\x74\x24"))
        set_move(rule, GO_CALL_IN_PLACE, next[4]);
    else if (load_of_g)
        set_move(rule, GO_CALL_OF_C, (uint8_t)(load_of_g[4] - WORD_BYTES));
    else
        rule->kind = RULE_DAMAGED;
}

// Nothing returns through these: a new thread, or the scheduler once a goroutine has stopped.
static bool begins_anew(const char *name) {
    return !strcmp(name, "runtime.mcall") || !strcmp(name, "gogo") ||
           !strcmp(name, "runtime.clone");
}

// Turns the plain rule of a function that writes the stack pointer into the one that holds.
static void judge_switch(const struct go_tables *tables, const struct go_function *function,
                         const char *name, size_t offset, bool is_call, struct rule *rule) {
    struct code code;
    read_code(tables, function, &code);
    if (offset >= code.size) {
        rule->kind = RULE_DAMAGED;
        return;
    }
    const uint8_t *next = code.bytes + offset + is_call;
    bool has_record = code.bytes[0] == 0x55 || HAS(code.bytes, "\x48\x83\xec");
    bool is_leaving = !is_call && (*next == 0xc3 || HAS(next, "\x48\x83\xc4"));
    if (offset <= first_switch(&code))
        return;
    if (begins_anew(name)) {
        rule->kind = RULE_ROOT;
    } else if (!strcmp(name, "runtime.morestack")) {
        set_move(rule, GO_GROWING_STACK, 0);
    } else if (!strcmp(name, "runtime.asmcgocall") && is_call) {
        judge_call_of_c(next, rule);
    } else if (is_leaving || (has_record && rule->cfa_offset == WORD_BYTES)) {
        return;
    } else if (!strcmp(name, "runtime.cgocallback")) {
        if (!is_call || HAS(next, "\x48\x8d\x44\x24")) // its other calls are on the system stack
            set_move(rule, GO_CALL_FROM_C, 0);
    } else if (!strcmp(name, "runtime.systemstack") || !strcmp(name, "runtime.asmcgocall")) {
        set_move(rule, GO_SYSTEM_STACK, 0);
    } else {
        set_move(rule, GO_BY_RECORD, 0);
    }
}

enum entry_status go_compile_rule(const struct go_tables *tables, uintptr_t address, bool is_call,
                                  struct rule *rule) {
    struct go_function function;
    if (!go_function_at(tables, address, &function))
        return ENTRY_ABSENT;
    int32_t frame_bytes = go_value_at(tables, &function, function.frame_sizes, address);
    if (frame_bytes < 0 || frame_bytes > INT32_MAX - WORD_BYTES)
        return ENTRY_ABSENT; // padding, or C code that Go's own linker has placed
    uint32_t offset = (uint32_t)(address - function.start);
    bool has_record = GO_IS_UNWOUND && frame_bytes > 0;
    *rule = (struct rule){.kind = RULE_PLAIN,
                          .cfa_offset = frame_bytes + WORD_BYTES,
                          .function_offset = offset + 1,
                          .return_offset = -WORD_BYTES,
                          .frame_pointer_offset = has_record ? -2 * WORD_BYTES : 0,
                          .reach_bytes = has_record ? 2 * WORD_BYTES : WORD_BYTES};
    char name[LONGEST_NAME_BYTES];
    go_string(tables, tables->names, function.name, name, sizeof name);
    // Go's own traces end at its signal handler, but the kernel's frame leads on.
    if ((function.flags & GO_IS_OUTERMOST) && strcmp(name, "runtime.sigtramp") != 0)
        rule->kind = RULE_ROOT;
    else if (!strcmp(name, "runtime.asyncPreempt") || !strcmp(name, "runtime.sigpanic") ||
             !strcmp(name, "runtime.sigpanic0"))
        set_move(rule, GO_INTERRUPTED, 0);
    else if (!is_call && HAS(name, "runtime.sigreturn"))
        set_move(rule, GO_SIGNAL_RETURN, 0);
    else if (GO_IS_UNWOUND && (function.flags & GO_WRITES_STACK_POINTER))
        judge_switch(tables, &function, name, offset, is_call, rule);
    else if (function.flags & GO_WRITES_STACK_POINTER)
        rule->kind = begins_anew(name) ? RULE_ROOT : RULE_GO;
    return GO_IS_UNWOUND || rule->kind != RULE_GO ? ENTRY_FOUND : ENTRY_ABSENT;
}

static int32_t operand_at(const uint8_t *at) {
    int32_t operand;
    memcpy(&operand, at, sizeof operand);
    return operand;
}

// systemstack loads g, in one of three ways, then its m, and soon compares g with m.curg.
static bool read_systemstack(const struct go_tables *tables, const struct go_function *function,
                             struct goroutine_layout *layout) {
    enum { FIXED_BYTES = 9, INDIRECT_BYTES = 11, REACH_BYTES = 28 };
    struct code code;
    read_code(tables, function, &code);
    const uint8_t *load = FIND(code.bytes, code.size, "\x48\x8b\x58\x30");
    const uint8_t *comparison = load ? FIND(load, REACH_BYTES, "\x48\x3b\x83") : NULL;
    if (!comparison || load < code.bytes + INDIRECT_BYTES)
        return false;
    layout->current_offset = (uint32_t)operand_at(comparison + 3);
    if (HAS(load - FIXED_BYTES, "\x64\x48\x8b\x04\x25")) {
        layout->thread_offset = operand_at(load - 4);
        return true;
    }
    layout->thread_offset = operand_at(load - 8);
    if (HAS(load - INDIRECT_BYTES, "\x48\xc7\xc1"))
        return true;
    uintptr_t slot = (uintptr_t)function->start + (uintptr_t)(load - 4 - code.bytes) +
                     (uintptr_t)layout->thread_offset;
    return HAS(load - INDIRECT_BYTES, "\x48\x8b\x0d") &&
           read_afresh(tables->memory.context, &layout->thread_offset, slot, 4) == 4;
}

// nanotime1 begins by saving m.vdsoPC and m.vdsoSP.
static bool read_nanotime(const struct go_tables *tables, const struct go_function *function,
                          struct goroutine_layout *layout) {
    struct code code;
    read_code(tables, function, &code);
    const uint8_t *load = FIND(code.bytes, code.size, "\x48\x8b\x93");
    layout->vdso_offset = load ? (uint32_t)operand_at(load + 3) : 0;
    return load != NULL;
}

bool go_find_layout(const struct go_tables *tables, uintptr_t bias,
                    struct goroutine_layout *layout) {
    bool has_goroutine = false, has_vdso = false;
    struct go_function function;
    layout->code = bias + (uintptr_t)tables->text;
    for (uint32_t i = 0; i < tables->function_count && !(has_goroutine && has_vdso) &&
                         go_function_by_index(tables, i, &function);
         i++) {
        if (!(function.flags & GO_WRITES_STACK_POINTER))
            continue;
        if (is_named(tables, &function, "runtime.systemstack"))
            has_goroutine = read_systemstack(tables, &function, layout);
        else if (is_named(tables, &function, "runtime.nanotime1"))
            has_vdso = read_nanotime(tables, &function, layout);
    }
    return has_goroutine && has_vdso;
}
