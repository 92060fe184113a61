#include "unwind/rules/lookup.h"

#include "unwind/arch/code.h"
#include "unwind/rules/compile.h"
#include "unwind/rules/image_tables.h"

// Reads the entry at `offset`, and compiles its rule if it covers `address`.
static enum entry_status compile_at(struct entry_reader *reader, size_t offset, uintptr_t address,
                                    struct program *program, struct rule *rule) {
    struct entry entry;
    size_t next;
    enum entry_status status = entry_read(reader, offset, &entry, &next);
    if (status == ENTRY_FOUND && address - entry.start >= entry.size)
        status = ENTRY_ABSENT;
    if (status == ENTRY_FOUND) {
        compile_rule(&entry, address, program, rule);
        uintptr_t distance = address - entry.start;
        rule->function_offset = distance < UINT32_MAX ? (uint32_t)distance + 1 : 0;
    }
    return status;
}

static enum entry_status compile_from_file(struct file_tables *file, const struct layout *layout,
                                           uintptr_t address, struct program *program,
                                           struct rule *rule) {
    size_t offset;
    enum entry_status status = file_tables_find(file, layout, address, &offset);
    if (status != ENTRY_FOUND)
        return status;
    struct entry_reader reader;
    entry_reader_init(&reader, &file->frames, ENTRY_READ_AHEAD_ONE);
    status = compile_at(&reader, offset, address, program, rule);
    entry_reader_deinit(&reader);
    return status;
}

static enum entry_status compile_from_ehabi(const struct ehabi_tables *ehabi, uintptr_t address,
                                            struct program *program, struct rule *rule) {
    struct ehabi_frame frame;
    uintptr_t start;
    enum entry_status status = ehabi_tables_find(ehabi, address, &start, &frame);
    if (status == ENTRY_FOUND) {
        compile_ehabi(&frame, program, rule);
        rule->function_offset = (uint32_t)(address - start) + 1;
    }
    return status;
}

// Asks each kind of table in turn. False when one could not be read, so the answer is not cached.
static bool find_rule(struct unwind_tables *tables, uintptr_t address, bool is_call,
                      struct program *program, struct rule *rule) {
    *rule = (struct rule){.kind = RULE_MISSING};
    if (!layout_is_code(&tables->layout, address))
        return true;
    size_t offset;
    enum entry_status status = loaded_tables_find(&tables->loaded, address, &offset);
    if (status == ENTRY_FOUND)
        status = compile_at(&tables->loaded_reader, offset, address, program, rule);
    bool is_final = status != ENTRY_UNREADABLE, is_damaged = status == ENTRY_DAMAGED;
    if (GO_HAS_PLAIN_RULES && status != ENTRY_FOUND) {
        const struct go_tables *go = go_module_tables(&tables->go, &tables->layout);
        if (go && go_compile_rule(go, address, is_call, rule) == ENTRY_FOUND)
            return true;
    }

    bool has_seen_eh_frame = is_final && tables->loaded.state != LOADED_NONE;
    size_t next = has_seen_eh_frame ? OWN_DEBUG_FRAME : OWN_EH_FRAME;
    for (; status != ENTRY_FOUND && next < FILE_TABLE_COUNT; next++) {
        status = compile_from_file(&tables->files[next], &tables->layout, address, program, rule);
        is_final &= status != ENTRY_UNREADABLE;
    }
    if (ARCH_USES_EHABI && status != ENTRY_FOUND) {
        status = compile_from_ehabi(&tables->ehabi, address, program, rule);
        is_final &= status != ENTRY_UNREADABLE;
        is_damaged |= status == ENTRY_DAMAGED;
    }
    if (status != ENTRY_FOUND && is_damaged)
        rule->kind = RULE_DAMAGED;
    return status == ENTRY_FOUND || is_final;
}

static bool starts_function(struct unwind_tables *tables, uintptr_t address) {
    struct program program;
    struct rule rule;
    find_rule(tables, address, false, &program, &rule);
    return rule.function_offset == 1;
}

// The loader's entry point has no unwind entry, or one that does not call it a root.
static bool is_in_process_entry(struct unwind_tables *tables, uintptr_t address) {
    if (!tables->has_read_entry && tables->layout.is_attached) {
        uintptr_t pointer = layout_entry_point(&tables->layout);
        uint8_t code[ARCH_ENTRY_BYTES];
        tables->has_read_entry = true;
        tables->entry_address = arch_code_address(pointer);
        if (pointer != 0 && layout_read(&tables->layout, tables->entry_address, code, sizeof code))
            tables->entry_bytes = arch_process_entry_bytes(code, pointer);
    }
    return address - tables->entry_address < tables->entry_bytes;
}

// False when the code cannot be read.
static bool judge_site(const struct layout *layout, uintptr_t address, enum arch_site_kind *kind,
                       uintptr_t *target) {
    struct arch_site site;
    if (!layout_read(layout, address - sizeof site.before, &site, sizeof site))
        return false;
    *kind = arch_judge_site(&site, address, target);
    if (ARCH_MODE_BIT == 0)
        return true;
    // One cached rule serves both ARM and Thumb code at its address, so both readings are tried.
    uintptr_t other_target;
    enum arch_site_kind other = arch_judge_site(&site, address | ARCH_MODE_BIT, &other_target);
    if (other > *kind) {
        *kind = other;
        *target = other_target;
    }
    return true;
}

static bool is_signal_frame(const struct rule *rule) {
    return rule->kind == RULE_PROGRAM && rule->program->is_signal_frame;
}

// A return address that no call can have pushed marks a signal frame, a coroutine's entry, or a
// walk that has gone astray.
static void judge_return_address(struct unwind_tables *tables, uintptr_t address,
                                 struct rule *rule) {
    if (rule->kind == RULE_ROOT || (is_signal_frame(rule) && !ARCH_HAS_LINK_REGISTER))
        return;
    if (!layout_is_code(&tables->layout, address - 1)) {
        rule->is_doubtful = true;
        return;
    }
    enum arch_site_kind kind;
    uintptr_t target;
    if (!judge_site(&tables->layout, address, &kind, &target))
        return;
    if (kind == ARCH_SITE_SIGNAL_RETURN || kind == ARCH_SITE_THREAD_EXIT) {
        // The code of a trampoline tells more than the tables that some have on ARM.
        *rule = (struct rule){.kind = kind == ARCH_SITE_THREAD_EXIT ? RULE_ROOT : RULE_MISSING};
        return;
    }
    if (kind == ARCH_SITE_INDIRECT_CALL || is_signal_frame(rule) ||
        (kind == ARCH_SITE_DIRECT_CALL &&
         (rule->kind != RULE_MISSING || layout_is_code(&tables->layout, target))))
        return;
    if (kind == ARCH_SITE_COROUTINE_EXIT || starts_function(tables, address))
        *rule = (struct rule){.kind = RULE_PLANTED};
    else
        rule->is_doubtful = kind != ARCH_SITE_DIRECT_CALL;
}

// Some tables are right only where a call is made, so a rule for other code is checked.
static void judge_interrupted(const struct layout *layout, uintptr_t pointer,
                              const struct program *program, struct rule *rule) {
    if (rule->kind != RULE_PLAIN && rule->kind != RULE_PROGRAM)
        return;
    enum arch_site_kind kind;
    uintptr_t target;
    if (ARCH_HAS_LINK_REGISTER && judge_site(layout, arch_code_address(pointer), &kind, &target) &&
        kind == ARCH_SITE_SIGNAL_RETURN)
        *rule = (struct rule){.kind = RULE_MISSING};
    else
        rule->is_doubtful =
            arch_doubts_rule(layout->is_attached ? layout->memory : (struct memory_reader){0},
                             layout->bias + pointer, program, rule->is_for_calls_only);
}

const struct rule *lookup_miss(struct unwind_tables *tables, uintptr_t pointer,
                               bool is_return_address) {
    static const struct rule UNKNOWN = {.kind = RULE_MISSING};
    uintptr_t address = pointer & ~(uintptr_t)ARCH_MODE_BIT;
    struct program program;
    struct rule rule;
    if (!find_rule(tables, address - is_return_address, is_return_address, &program, &rule))
        return &UNKNOWN;
    if (is_in_process_entry(tables, address - is_return_address))
        rule.kind = RULE_ROOT;
    if (is_return_address)
        judge_return_address(tables, address, &rule);
    else if (ARCH_CHECKS_RULES)
        judge_interrupted(&tables->layout, pointer, &program, &rule);
    rule.key = rule_key(address, is_return_address);
    const struct rule *stored = rule_cache_add(&tables->cache, &rule);
    return stored ? stored : &UNKNOWN;
}

const struct rule_cache *lookup_cache(const struct unwind_tables *tables) { return &tables->cache; }

bool lookup_is_code(const struct unwind_tables *tables, uintptr_t address) {
    return layout_is_code(&tables->layout, address);
}

bool lookup_is_loaded(const struct unwind_tables *tables, uintptr_t bias) {
    return tables->layout.is_attached && tables->layout.bias == bias;
}
