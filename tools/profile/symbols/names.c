#include "profile/symbols/names.h"

#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "profile/model/demangle.h"
#include "profile/model/manglings.h"
#include "profile/symbols/dwarf.h"
#include "profile/symbols/go_names.h"
#include "profile/symbols/stubs.h"

// A used site. These are sorted by module and address, so that each file is opened once and its
// DWARF is met unit by unit.
struct wanted {
    uint32_t module, site;
    uint64_t address;
    uint32_t logged_symbol; // or NONE
    uint32_t next_unnamed;  // serves apply_logged_symbols
};

struct call {
    uint32_t caller, next;
};

struct namer {
    struct recording *recording;
    struct profile *profile;
    const struct search_paths *paths;
    struct kept_sources *kept; // or NULL
    bool with_lines, has_variables;
    ARRAY(struct wanted) wanted;
    uint32_t named_count;
    place_array chain;
    struct map seen_files;
    // For each site, a list of the sites that call it. Made at first need.
    uint32_t *first_call;
    ARRAY(struct call) calls;
};

// All that the files say about one module, and about its copies under other paths.
struct module_source {
    const char *build_id;
    struct module_files files;
    struct elf_file mini_debug_info;
    struct symbol_table symbols;
    struct dwarf_index *dwarf; // opened at first need
    const struct elf_file *dwarf_file;
    bool has_tried_dwarf;
    struct go_names *go; // or NULL
};

struct kept_source {
    uint32_t index;       // of the module
    struct module module; // a copy for the DWARF to point at, since the profile's table may move
    struct module_source source;
};

static int compare_wanted(const void *left_site, const void *right_site) {
    const struct wanted *left = left_site, *right = right_site;
    int order = COMPARE(left->module, right->module);
    return order ? order : COMPARE(left->address, right->address);
}

static uint32_t first_wanted_from(const struct namer *self, struct wanted key) {
    uint32_t low = 0, high = self->wanted.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_wanted(&self->wanted.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Steps over sites that have a logged symbol, and shortens the way for the next time.
static uint32_t skip_named(struct namer *self, uint32_t from) {
    struct wanted *wanted = self->wanted.items;
    uint32_t found = from;
    while (found < self->wanted.count && wanted[found].logged_symbol != NONE)
        found = wanted[found].next_unnamed;
    while (from != found) {
        uint32_t next = wanted[from].next_unnamed;
        wanted[from].next_unnamed = found;
        from = next;
    }
    return found;
}

// Where symbols overlap the later one wins, so they claim sites from the last to the first.
static void apply_logged_symbols(struct namer *self) {
    for (uint32_t i = self->recording->symbols.count; i-- > 0;) {
        const struct logged_symbol *symbol = &self->recording->symbols.items[i];
        struct wanted start = {.module = symbol->module, .address = symbol->address};
        for (uint32_t at = first_wanted_from(self, start);
             (at = skip_named(self, at)) < self->wanted.count;) {
            struct wanted *wanted = &self->wanted.items[at];
            const struct site *site = &self->recording->sites.items[wanted->site];
            bool is_inside = wanted->address - symbol->address < symbol->bytes ||
                             (symbol->bytes == 0 && site->function_start == symbol->address);
            if (wanted->module != symbol->module || !is_inside)
                break;
            wanted->logged_symbol = i;
            wanted->next_unnamed = at + 1;
        }
    }
}

static void open_source(struct module_source *source, struct namer *self,
                        const struct module *module) {
    *source =
        (struct module_source){.build_id = module->build_id, .mini_debug_info.descriptor = -1};
    if (module->flags & LOG_MODULE_GENERATED)
        return;
    source->symbols.wants_objects = self->has_variables;
    module_files_init(&source->files, self->profile, module, self->paths);
    ARRAY_FOR_EACH(file, &source->files.files) {
        // A log could name one file by any number of paths.
        uint32_t *seen = map_slot(&self->seen_files, file->status.st_dev, file->status.st_ino);
        if (*seen == NONE)
            limits_allow_for_input((uint64_t)file->status.st_size / 16);
        *seen = 0;
        symbol_table_add_file(&source->symbols, file);
        if (!source->go)
            source->go = go_names_create(file);
    }
    const struct elf_file *code = module_files_with_code(&source->files);
    if (code && !source->symbols.has_local_functions &&
        elf_file_open_mini_debug_info(&source->mini_debug_info, code))
        symbol_table_add_file(&source->symbols, &source->mini_debug_info);
    symbol_table_sort(&source->symbols);
    if (code)
        stubs_add_to_table(&source->symbols, code);
    source->dwarf_file = module_files_with_dwarf(&source->files);
}

static void close_source(struct module_source *source) {
    go_names_destroy(source->go);
    dwarf_index_destroy(source->dwarf);
    symbol_table_deinit(&source->symbols);
    elf_file_close(&source->mini_debug_info);
    module_files_deinit(&source->files);
}

static bool is_all_go(const struct module_source *source, const struct wanted *first,
                      const struct wanted *end) {
    uint64_t start;
    while (source->go && first < end && go_names_find_start(source->go, first->address, &start))
        first++;
    return first == end;
}

static enum module_names grade(const struct module_source *source, const struct wanted *first,
                               const struct wanted *end) {
    if (source->files.files.count == 0)
        return source->files.has_changed ? NAMES_FILE_CHANGED : NAMES_FILE_MISSING;
    if (source->dwarf_file || is_all_go(source, first, end))
        return NAMES_LINES;
    return source->symbols.has_local_functions ? NAMES_SYMBOLS : NAMES_EXPORTED;
}

static struct dwarf_index *dwarf_of(struct namer *self, struct module_source *source,
                                    const struct module *module) {
    if (source->dwarf_file && !source->has_tried_dwarf)
        source->dwarf = dwarf_index_create(source->dwarf_file, &source->symbols, self->profile,
                                           module, self->paths);
    source->has_tried_dwarf = true;
    return source->dwarf;
}

// Gives a site the chain that has been gathered. `name`, unless NULL, is for its outermost
// function.
static void take_chain(struct namer *self, uint32_t site, const char *name,
                       const struct symbol *symbol) {
    if (name && self->chain.count == 0)
        ARRAY_PUSH(&self->chain, {.file = text_from(""), .declared_file = text_from("")});
    if (name)
        self->chain.items[0].symbol = name;
    if (self->chain.count > 0)
        recording_name_site(self->recording, site, &self->chain);
    self->recording->sites.items[site].origin =
        symbol && symbol->origin ? text_from(text_base_name(symbol->origin)) : NULL;
    self->recording->sites.items[site].is_embedded = false;
}

// Each list starts with the caller in the latest stack.
static void list_calls(struct namer *self) {
    enum { RECENT_CALLS = 1021 };
    const struct recording *recording = self->recording;
    self->first_call = allocate_indexes(recording->sites.count);
    uint32_t *last_call = allocate_indexes(recording->sites.count);
    struct map listed = {0};
    uint64_t recent[RECENT_CALLS] = {0}; // spares most searches of the map
    for (uint32_t i = trie_count(&recording->stacks); i-- > 0;) {
        uint32_t parent = trie_parent(&recording->stacks, i),
                 site = recording_leaf_site(recording, i);
        uint32_t caller = parent == NONE ? NONE : recording_leaf_site(recording, parent);
        uint64_t key = map_pair(site + 1, caller), *known = &recent[key % RECENT_CALLS];
        if (site == NONE || caller == NONE || *known == key)
            continue;
        *known = key;
        uint32_t *call = map_slot(&listed, site, caller);
        if (*call != NONE)
            continue;
        *call = ARRAY_PUSH(&self->calls, {caller, NONE});
        if (last_call[site] == NONE)
            self->first_call[site] = *call;
        else
            self->calls.items[last_call[site]].next = *call;
        last_call[site] = *call;
    }
    map_deinit(&listed);
    free(last_call);
}

// A symbol with aliases may be one of several folded functions, which the callers tell apart.
static void name_copies(struct namer *self, struct dwarf_index *dwarf, const struct wanted *wanted,
                        const struct symbol *symbol) {
    struct recording *recording = self->recording;
    if (!self->first_call)
        list_calls(self);
    for (uint32_t at = self->first_call[wanted->site]; at != NONE;
         at = self->calls.items[at].next) {
        uint32_t caller = self->calls.items[at].caller;
        if (recording->sites.items[caller].module != wanted->module ||
            !recording->sites.items[caller].is_used)
            continue;
        self->chain.count = 0;
        const struct symbol *called =
            dwarf_index_find_called(dwarf, wanted->address, symbol,
                                    recording->sites.items[caller].address + 1, &self->chain);
        if (called)
            take_chain(self, recording_copy_site(recording, wanted->site, caller),
                       symbol_name(called), called);
    }
}

// Without DWARF, only the company that it keeps shows that a symbol is Ada's.
static const char *name_without_dwarf(const struct module_source *source, const char *name) {
    bool is_ada = source->symbols.has_ada && name[0] >= 'a' && name[0] <= 'z' && strstr(name, "__");
    return is_ada ? text_format(MANGLINGS_ADA_PREFIX "%s", name) : name;
}

// The function's name comes from a symbol where there is one, and the rest from DWARF.
static void name_site(struct namer *self, struct module_source *source, const struct module *module,
                      const struct wanted *wanted) {
    struct site *site = &self->recording->sites.items[wanted->site];
    const struct symbol *symbol = symbol_table_find(&source->symbols, site), *naming = symbol;
    const struct logged_symbol *logged =
        wanted->logged_symbol == NONE ? NULL
                                      : &self->recording->symbols.items[wanted->logged_symbol];
    if (symbol || logged) {
        site->function_start = symbol ? symbol->address : logged->address;
        site->has_function_start = true;
    }
    struct dwarf_index *dwarf =
        self->with_lines || !(symbol || logged) ? dwarf_of(self, source, module) : NULL;
    self->chain.count = 0;
    if (dwarf)
        naming = dwarf_index_find(dwarf, site->address, symbol, &self->chain);
    if (self->chain.count == 0 && source->go &&
        go_names_find_start(source->go, site->address, &site->function_start)) {
        site->has_function_start = true;
        if (self->with_lines || !(symbol || logged))
            go_names_find(source->go, site->address, &self->chain);
    }
    const char *name = naming ? symbol_name(naming) : logged && !symbol ? logged->name : NULL;
    if (name && (self->chain.count == 0 || !self->chain.items[0].symbol[0]))
        name = name_without_dwarf(source, name);
    take_chain(self, wanted->site, name, naming ? naming : symbol);
    if (dwarf && symbol && symbol_table_has_aliases(&source->symbols, symbol))
        name_copies(self, dwarf, wanted, symbol);
}

// Compilers make a static variable's name unique with an ending such as ".0" or ".llvm.123".
static const char *name_of_object(const struct object_symbol *object) {
    const char *name = text_from_bytes(object->name, strcspn(object->name, "@"));
    if (demangle_is_mangled(name))
        return demangle_name(name);
    for (const char *dot = name; (dot = strchr(dot + 1, '.'));)
        if ((dot[1] >= '0' && dot[1] <= '9') || text_starts_with(dot, ".lto_priv") ||
            text_starts_with(dot, ".llvm."))
            return text_from_bytes(name, (size_t)(dot - name));
    return name;
}

static void name_variable(struct namer *self, struct module_source *source,
                          const struct module *module, const struct wanted *wanted) {
    const struct object_symbol *object =
        symbol_table_find_object(&source->symbols, wanted->address);
    if (!object || object->name[0] == '@')
        return;
    uint64_t offset = wanted->address - object->address;
    struct dwarf_index *dwarf = dwarf_of(self, source, module);
    const char *path = dwarf ? dwarf_index_find_member(dwarf, object->address, &offset) : "";
    self->chain.count = 0;
    take_chain(self, wanted->site,
               text_format("%s%s%s", name_of_object(object), path,
                           offset ? text_format("+0x%" PRIx64, offset) : ""),
               NULL);
}

static void name_module(struct namer *self, struct module_source *source,
                        const struct wanted *first, const struct wanted *end) {
    struct module *module = &self->profile->modules.items[first->module];
    const struct elf_file *code = module_files_with_code(&source->files);
    if (code) {
        module->code_path = code->path;
        elf_file_code_segment(code, &module->code_start, &module->code_offset);
    }
    enum module_names found = grade(source, first, end);
    bool is_better_than_embedded = found > module->names;
    bool lacks_names = false;
    for (const struct wanted *wanted = first; wanted < end; wanted++) {
        struct site *site = &self->recording->sites.items[wanted->site];
        site->is_thumb = symbol_table_is_thumb(&source->symbols, site->address);
        progress_show("naming", module->name, self->named_count++, self->wanted.count);
        if (site->is_embedded && (!is_better_than_embedded || found < NAMES_EXPORTED))
            continue;
        (site->is_variable ? name_variable : name_site)(self, source, module, wanted);
        lacks_names |= self->recording->sites.items[wanted->site].place_count == 0;
    }
    module->lacks_some_dwarf = source->dwarf ? dwarf_index_is_incomplete(source->dwarf)
                                             : source->dwarf_file && source->has_tried_dwarf;
    if (is_better_than_embedded)
        module->names = found;
    if (found == NAMES_FILE_CHANGED && lacks_names)
        profile_warn(self->profile,
                     text_format("%s was rebuilt or replaced after this run (%s differs), so it "
                                 "has no names; pass the old file's folder with --debug-dir",
                                 module->path, module->build_id[0] ? "build id" : "size or date"));
}

static bool serves(const struct module_source *source, const struct module *module) {
    return module->build_id[0] && module->build_id == source->build_id &&
           source->files.files.count > 0;
}

// The files are mapped, so one that has been overwritten in place must not be touched.
static bool is_unchanged(const struct module_source *source) {
    ARRAY_FOR_EACH(file, &source->files.files) {
        struct stat now;
        if (fstat(file->descriptor, &now) != 0 || now.st_size != file->status.st_size ||
            memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) != 0)
            return false;
    }
    return true;
}

static void drop_kept(struct kept_sources *kept, struct kept_source *dropped) {
    ARRAY_KEEP(source, &kept->sources, *source != dropped);
    close_source(&dropped->source);
    free(dropped);
}

void kept_sources_deinit(struct kept_sources *kept) {
    ARRAY_FOR_EACH(source, &kept->sources) {
        close_source(&(*source)->source);
        free(*source);
    }
    free(kept->sources.items);
    *kept = (struct kept_sources){0};
}

static struct module_source *kept_source_of(struct namer *self, uint32_t module) {
    enum { MOST_KEPT = 100 }; // each takes a few descriptors
    struct kept_sources *kept = self->kept;
    struct kept_source *found = NULL;
    ARRAY_FOR_EACH(source, &kept->sources)
        if ((*source)->index == module)
            found = *source;
    if (found && is_unchanged(&found->source)) {
        ARRAY_KEEP(source, &kept->sources, *source != found);
    } else {
        if (found || kept->sources.count == MOST_KEPT)
            drop_kept(kept, found ? found : kept->sources.items[0]);
        found = allocate(1, sizeof *found);
        found->index = module;
        found->module = self->profile->modules.items[module];
        open_source(&found->source, self, &found->module);
        dwarf_of(self, &found->source, &found->module);
    }
    ARRAY_PUSH(&kept->sources, found);
    return &found->source;
}

// A module's part of `wanted`.
struct group {
    const struct module *module;
    const struct wanted *first, *end;
};

static int compare_groups(const void *left_group, const void *right_group) {
    const struct group *left = left_group, *right = right_group;
    int order = strcmp(left->module->build_id, right->module->build_id);
    return order ? order : COMPARE(left->first, right->first);
}

// Goes by build id, so that a file is read once however many paths it was loaded from.
static void name_modules(struct namer *self) {
    ARRAY(struct group) groups = {0};
    ARRAY_FOR_EACH(wanted, &self->wanted) {
        if (groups.count == 0 || wanted[-1].module != wanted->module)
            ARRAY_PUSH(&groups, {&self->profile->modules.items[wanted->module], wanted, wanted});
        groups.items[groups.count - 1].end++;
    }
    ARRAY_SORT(&groups, compare_groups);
    struct module_source source = {.mini_debug_info.descriptor = -1};
    ARRAY_FOR_EACH(group, &groups) {
        if (self->kept && !(group->module->flags & LOG_MODULE_GENERATED)) {
            name_module(self, kept_source_of(self, group->first->module), group->first, group->end);
            continue;
        }
        if (!serves(&source, group->module)) {
            close_source(&source);
            open_source(&source, self, group->module);
        }
        name_module(self, &source, group->first, group->end);
    }
    close_source(&source);
    free(groups.items);
}

static void resolve(struct namer self) {
    struct recording *recording = self.recording;
    for (uint32_t i = 0; i < recording->sites.count; i++) {
        const struct site *site = &recording->sites.items[i];
        self.has_variables |= site->is_used && site->is_variable;
        if (site->is_used && site->module != NONE && !site->is_copy && !site->is_settled)
            ARRAY_PUSH(&self.wanted, {.module = site->module,
                                      .site = i,
                                      .address = site->address,
                                      .logged_symbol = NONE});
    }
    ARRAY_SORT(&self.wanted, compare_wanted);
    apply_logged_symbols(&self);
    name_modules(&self);
    recording_apply_copies(recording);
    free(self.first_call);
    free(self.calls.items);
    free(self.wanted.items);
    free(self.chain.items);
    map_deinit(&self.seen_files);
}

void names_resolve(struct recording *recording, struct profile *profile,
                   const struct search_paths *paths, bool with_lines) {
    resolve((struct namer){
        .recording = recording, .profile = profile, .paths = paths, .with_lines = with_lines});
}

void names_resolve_again(struct recording *recording, struct profile *profile,
                         const struct search_paths *paths, struct kept_sources *kept) {
    resolve((struct namer){.recording = recording,
                           .profile = profile,
                           .paths = paths,
                           .kept = kept,
                           .with_lines = true});
}
