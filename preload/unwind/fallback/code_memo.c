#include "unwind/fallback/code_memo.h"

#include "unwind/rules/lookup.h"

// The smallest size of a page, and an address below which nothing is mapped.
enum { PAGE_BYTES = 4096, LOWEST_CODE_ADDRESS = 16 << 10 };

// How many uses an answer serves. A module's code changes only if someone patches it.
enum { GENERATED_CODE_USES = 256, MODULE_USES = 8192 };

static bool is_mapped(struct memory_reader memory, uintptr_t address) {
    uint8_t byte;
    return memory_read(memory, &byte, address, sizeof byte) == sizeof byte;
}

static struct code_memo_slot *find_slot(const struct unwind_space *space,
                                        const struct unwind_module *module, uintptr_t address,
                                        bool is_return_address, struct code_memo_slot *spare) {
    uint64_t key = rule_key(address, is_return_address);
    struct code_memo_slot *slot = spare;
    if (space->memo)
        slot = &space->memo->slots[rule_key_hash(key) % CODE_MEMO_SLOTS];
    const struct unwind_tables *tables = module ? module->tables : NULL;
    unsigned uses =
        tables && lookup_is_loaded(tables, module->bias) ? MODULE_USES : GENERATED_CODE_USES;
    // Samples are walked after the fact. For code that is gone, the last answer is the best one.
    if (slot == spare || slot->key != key || slot->module != module || slot->tables != tables ||
        ((++slot->use_count & (uses - 1)) == 0 && is_mapped(space->memory, address)))
        *slot = (struct code_memo_slot){.key = key, .module = module, .tables = tables};
    return slot;
}

static bool read_site(struct memory_reader memory, uintptr_t address, struct arch_site *site) {
    *site = (struct arch_site){0};
    if (memory_read(memory, site, address - sizeof site->before, sizeof *site) >=
        sizeof site->before)
        return true;
    // The code may begin at the start of its mapping.
    size_t before = address % PAGE_BYTES, skipped = sizeof site->before - before;
    return before < sizeof site->before &&
           memory_read(memory, (uint8_t *)site + skipped, address - before,
                       sizeof *site - skipped) > before;
}

static struct code_site judge_site(struct memory_reader memory, uintptr_t pointer) {
    struct arch_site bytes;
    struct code_site site = {.kind = ARCH_SITE_NONE};
    if (read_site(memory, arch_code_address(pointer), &bytes))
        site.kind = arch_judge_site(&bytes, pointer, &site.callee);
    if (site.kind != ARCH_SITE_DIRECT_CALL)
        return site;
    // Other bytes look like a call by chance, but seldom like a call of something that exists.
    if (!is_mapped(memory, site.callee))
        return (struct code_site){.kind = ARCH_SITE_NONE};
    site.callee = arch_follow_stub(memory, site.callee);
    if (site.callee == 0)
        site.kind = ARCH_SITE_INDIRECT_CALL;
    return site;
}

struct code_site code_memo_site(const struct unwind_space *space,
                                const struct unwind_module *module, uintptr_t pointer) {
    if (pointer < LOWEST_CODE_ADDRESS ||
        (module && module->tables && !lookup_is_code(module->tables, pointer - 1 - module->bias)))
        return (struct code_site){.kind = ARCH_SITE_NONE};
    struct code_memo_slot spare;
    struct code_memo_slot *slot = find_slot(space, module, pointer, true, &spare);
    if (!slot->has_site)
        slot->site = judge_site(space->memory, pointer);
    slot->has_site = true;
    return slot->site;
}

struct arch_frame code_memo_frame(const struct unwind_space *space,
                                  const struct unwind_module *module, uintptr_t pointer,
                                  bool is_return_address) {
    struct code_memo_slot spare;
    struct code_memo_slot *slot = find_slot(space, module, pointer, is_return_address, &spare);
    if (!slot->has_frame)
        slot->frame = arch_trace_frame(space->memory, pointer, is_return_address);
    slot->has_frame = true;
    return slot->frame;
}

struct arch_frame code_memo_proof(const struct unwind_space *space,
                                  const struct unwind_module *module, uintptr_t pointer,
                                  bool is_return_address) {
    struct code_memo_slot spare;
    struct code_memo_slot *slot = find_slot(space, module, pointer, is_return_address, &spare);
    if (!slot->has_proof)
        slot->proof = arch_prove_frame(space->memory, pointer, is_return_address);
    slot->has_proof = true;
    return slot->proof;
}
