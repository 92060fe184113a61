#include "recorder/runtimes/go.h"

#include <string.h>
#include <sys/param.h>

#include "common/elf/go_search.h"
#include "unwind/go/go_rules.h"

static void examine(struct go_detection *go, const struct target *target,
                    struct unwind_tables *unwind_tables, uintptr_t bias) {
    const struct go_tables *tables = unwind_tables_go(unwind_tables);
    go->has_met_runtime = tables != NULL;
    go->has_layout = tables && go_find_layout(tables, bias, &go->layout);
    if (go->has_layout && target->show_goroutines)
        target->show_goroutines(target->context, &go->layout);
}

// Linkers put the program's headers behind that of the file, with which its first segment begins.
static bool is_go_program(const struct target *target) {
    struct {
        ElfW(Ehdr) file;
        ElfW(Phdr) segments[16];
    } headers;
    uintptr_t address = target->program->program_headers - sizeof headers.file, bias = 0;
    if (memory_read(target->memory, &headers, address, sizeof headers) != sizeof headers ||
        memcmp(headers.file.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    size_t count = MIN(headers.file.e_phnum, sizeof headers.segments / sizeof *headers.segments);
    const ElfW(Phdr) *end = headers.segments + count;
    for (const ElfW(Phdr) *segment = headers.segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD && segment->p_offset == 0)
            bias = address - segment->p_vaddr;
    struct go_image image = {.memory = target->memory};
    for (const ElfW(Phdr) *segment = headers.segments; segment < end; segment++)
        go_image_add_segment(&image, segment->p_type, segment->p_flags,
                             (struct go_part){bias + segment->p_vaddr, segment->p_filesz});
    return go_image_has_note(&image);
}

void go_detection_begin(struct go_detection *go, struct modules *modules) {
    const struct target *target = modules->target;
    if (!GO_IS_UNWOUND || go->has_looked_at_program)
        return;
    go->has_looked_at_program = true;
    if (!is_go_program(target))
        return;
    modules_scan(modules);
    uint64_t serial;
    const struct image *image =
        modules_loaded_at(modules, target->program->program_headers, &serial);
    if (image)
        examine(go, target, image->tables, image->bias);
}

void go_detection_follow(struct go_detection *go, const struct target *target,
                         const struct unwind_module *module) {
    if (GO_IS_UNWOUND && !go->has_met_runtime && module && module->tables &&
        unwind_tables_are_go(module->tables))
        examine(go, target, module->tables, module->bias);
}
