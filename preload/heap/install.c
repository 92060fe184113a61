#include "heap/install.h"

#include <string.h>

#include "heap/ledger.h"
#include "heap/stand_ins.h"
#include "sampler/exports.h"
#include "sampler/module_tables.h"
#include "sampler/redirects.h"

enum { MOST_STAND_INS = 128, MOST_ALLOCATORS = 4 };

// Only the one thread that installs writes these. Those for mappings come first.
static struct redirect redirects[MOST_STAND_INS];
static const struct link_map *definers[MOST_STAND_INS];
static size_t count, mapping_count, free_index;

// The libraries before libc that define malloc, in order. The first may only pass its calls on.
// After them come the libraries that do the work for one of those, under names such as
// scalable_malloc.
static const struct link_map *allocators[MOST_ALLOCATORS];
static size_t allocator_count;

// glibc's checking allocator has only versions that are marked as old.
static const ElfW(Sym) *symbol_in(const struct link_map *module, const char *name) {
    struct module_tables tables = module_tables_of(module);
    if (!tables.symbols)
        return NULL;
    uint32_t index = module_tables_find(&tables, name);
    tables.versions = NULL;
    return index || (index = module_tables_find(&tables, name)) ? &tables.symbols[index] : NULL;
}

static void *function_in(const struct link_map *module, const char *name) {
    const ElfW(Sym) *symbol = module ? symbol_in(module, name) : NULL;
    return symbol && symbol_has_type(symbol, STT_FUNC) ? (void *)(module->l_addr + symbol->st_value)
                                                       : NULL;
}

// Our own hooks pass their calls to heap mode by themselves.
static const struct link_map *library_after(const struct link_map *module, const char *name) {
    do
        module = module->l_next;
    while (module && (!symbol_in(module, name) || module == exports_own_module()));
    return module;
}

static const struct link_map *first_library_with(const char *name) {
    return library_after(exports_first_module(), name);
}

static bool is_libc(const struct link_map *module) {
    return symbol_in(module, "gnu_get_libc_version") != NULL;
}

static bool is_allocator(const struct link_map *module) {
    for (size_t i = 0; i < allocator_count; i++)
        if (allocators[i] == module)
            return true;
    return false;
}

static void add_allocator(const struct link_map *module) {
    if (!is_allocator(module) && allocator_count < MOST_ALLOCATORS)
        allocators[allocator_count++] = module;
}

// What a weak import finds may be unloaded later.
static void find_back_ends(const struct link_map *front) {
    const size_t suffix_length = strlen("_malloc");
    struct module_tables tables = module_tables_of(front);
    for (uint32_t index = module_tables_count(&tables); index-- > 0;) {
        const ElfW(Sym) *symbol = &tables.symbols[index];
        if (symbol->st_shndx != SHN_UNDEF || ELF32_ST_BIND(symbol->st_info) != STB_GLOBAL)
            continue;
        const char *name = tables.names + symbol->st_name;
        size_t length = strlen(name);
        const struct link_map *module =
            length > suffix_length && strcmp(name + length - suffix_length, "_malloc") == 0
                ? first_library_with(name)
                : NULL;
        if (module && !is_libc(module))
            add_allocator(module);
    }
}

static void find_allocators(void) {
    for (const struct link_map *module = first_library_with("malloc"); module && !is_libc(module);
         module = library_after(module, "malloc"))
        add_allocator(module);
    for (size_t i = 0; i < allocator_count; i++)
        find_back_ends(allocators[i]);
}

// NULL when the function is to be left alone.
static const struct link_map *home_of(struct stand_in stand_in) {
    for (size_t i = 0; stand_in.home == IN_ALLOCATOR && i < allocator_count; i++)
        if (symbol_in(allocators[i], stand_in.name))
            return allocators[i];
    const struct link_map *module =
        stand_in.home == IN_ALLOCATOR ? NULL : first_library_with(stand_in.name);
    if (stand_in.home == IN_ANY_LIBRARY || !module)
        return module;
    // Its stand-in must call the very malloc that it would.
    bool is_runtime = strstr(module->l_name, "/libstdc++.so") || strstr(module->l_name, "/libc++");
    return is_runtime && !symbol_in(exports_first_module(), "malloc") &&
                   function_in(first_library_with("malloc"), "malloc")
               ? module
               : NULL;
}

static void take(struct stand_in stand_in) {
    const struct link_map *module = home_of(stand_in);
    void *function = function_in(module, stand_in.name);
    if (!function || count == MOST_STAND_INS)
        return;
    *stand_in.next = function;
    definers[count] = module;
    if (strcmp(stand_in.name, "free") == 0)
        free_index = count;
    // Behind another allocator, the function's other name may be the malloc which that one calls.
    bool is_behind = stand_in.home == IN_ALLOCATOR && module != allocators[0];
    redirects[count++] =
        (struct redirect){function, stand_in.function, is_behind ? stand_in.name : NULL};
}

// Whether an earlier stand-in has the same definer.
static bool is_repeated(size_t index) {
    for (size_t i = 0; i < index; i++)
        if (definers[i] == definers[index])
            return true;
    return false;
}

// An allocator's calls to itself and to mmap would count the same memory again. But it may be any
// library, and free the program's blocks. A free that is seen twice does no harm, except that it
// would slow down a `delete` which is a call to free.
static bool is_exempt(const struct link_map *module, size_t index) {
    if (index < mapping_count)
        return true;
    bool is_first = module == allocators[0], has_operators = symbol_in(module, "_ZdlPv") != NULL;
    if (index == free_index)
        return is_first && has_operators;
    return is_first || has_operators || (definers[index] == module && redirects[index].name);
}

// Returns how many there are.
static size_t pick(const struct link_map *module, bool exempt, struct redirect *picked) {
    size_t picked_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_exempt(module, i) == exempt)
            picked[picked_count++] = redirects[i];
    return picked_count;
}

static bool redirect_all(void) {
    static struct redirect picked[MOST_STAND_INS];
    for (size_t i = 0; i < allocator_count; i++)
        redirects_exempt(allocators[i], picked, pick(allocators[i], true, picked));
    for (size_t i = 0; i < count; i++)
        if (!is_repeated(i) && !redirects_apply_to_exports(definers[i], redirects, count))
            return false;
    for (const struct link_map *module = exports_first_module(); module; module = module->l_next)
        if (is_allocator(module))
            redirects_apply_to_imports(module, picked, pick(module, false, picked));
        else if (module != exports_own_module())
            redirects_apply_to_imports(module, redirects, count);
    return true;
}

// The loader looks its allocator up by hand, and keeps the addresses in its read-only data.
static int redirect_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    const struct link_map *loader = first_library_with("_r_debug");
    if (!loader || module->dlpi_addr != loader->l_addr)
        return 0;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_GNU_RELRO)
            redirects_apply_to_words((void **)(module->dlpi_addr + segment->p_vaddr),
                                     segment->p_memsz / sizeof(void *), redirects, count);
    return 1;
}

// This runs with the loader's lock held, so that no module comes or goes.
static int install(struct dl_phdr_info *first, size_t size, void *unused) {
    (void)first, (void)size, (void)unused;
    static bool is_done;
    if (is_done)
        return 1;
    is_done = true;
    find_allocators();
    mapping_stand_ins(take);
    mapping_count = count;
    allocator_stand_ins(take);
    bool is_in = ledger_open() && redirect_all();
    // LeakSanitizer knows the loader's blocks by their caller.
    if (is_in && !first_library_with("__lsan_do_leak_check"))
        dl_iterate_phdr(redirect_loader, NULL);
    atomic_store(&sampling.heap.is_refused, !is_in);
    return 1;
}

void heap_install(void) { dl_iterate_phdr(install, NULL); }

// A library's code lies before its dynamic section.
bool heap_is_allocator(const void *address) {
    for (size_t i = 0; i < allocator_count; i++)
        if ((uintptr_t)address >= allocators[i]->l_addr && address < (void *)allocators[i]->l_ld)
            return true;
    return false;
}
