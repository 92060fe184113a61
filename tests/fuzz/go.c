// An ELF file with Go's tables, as prof-dump names its addresses and as the unwinder reads it.
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "fuzz/support.h"
#include "profile/symbols/go_names.h"
#include "unwind/go/go_calls.h"
#include "unwind/go/go_rules.h"

// Where the seeds have their code.
enum { TEXT = 0x200, TEXT_BYTES = 0x180, STRIDE = 11 };

static void name_addresses(struct fuzz_bytes input) {
    struct elf_file file;
    bool is_elf = elf_file_open(&file, fuzz_write_file("program", input));
    struct go_names *names = is_elf ? go_names_create(&file) : NULL;
    place_array chain = {0};
    for (uint64_t address = TEXT, start; names && address < TEXT + TEXT_BYTES; address += STRIDE) {
        chain.count = 0;
        go_names_find(names, address, &chain);
        bool is_known = go_names_find_start(names, address, &start);
        FUZZ_REQUIRE(is_known == (chain.count > 0) && (!is_known || start <= address));
    }
    free(chain.items);
    go_names_destroy(names);
    elf_file_close(&file);
    text_forget_all();
}

static void compile_rules(struct fuzz_bytes input) {
    struct fuzz_memory memory = {input, 0};
    ElfW(Phdr) all = {.p_type = PT_LOAD, .p_flags = PF_W | PF_X, .p_filesz = input.size};
    struct layout layout = {.segments = &all,
                            .segment_count = 1,
                            .memory = {fuzz_read_memory, &memory},
                            .is_attached = true};
    struct go_module module = {0};
    const struct go_tables *tables = go_module_tables(&module, &layout);
    if (!tables)
        return;
    go_find_layout(tables, 0, &(struct goroutine_layout){0});
    for (uintptr_t address = TEXT; address < TEXT + TEXT_BYTES; address += STRIDE) {
        go_only_call_below(tables, TEXT, address, address % 2 ? address : 0);
        go_any_call_below(tables, TEXT, address);
        go_call_with_closure(tables, TEXT, address);
        struct rule rule;
        if (go_compile_rule(tables, address, address % 2, &rule) == ENTRY_FOUND)
            FUZZ_REQUIRE(rule.cfa_offset > 0 && rule.reach_bytes >= -rule.frame_pointer_offset);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    name_addresses((struct fuzz_bytes){data, size});
    compile_rules((struct fuzz_bytes){data, size});
    return 0;
}
