#include "profile/symbols/locate.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "common/elf/debug_places.h"
#include "profile/model/paths.h"
#include "profile/symbols/debuginfod.h"

struct search {
    struct module_files *found;
    const struct profile *profile;
    const struct module *module;
    bool has_link;
    GElf_Word link_checksum;
};

static const char *raw_join(const char *first, const char *second) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", first, second);
    return text_raw(path, sizeof path);
}

static const char *folder_of(const char *path) {
    return text_raw(path, (size_t)(text_base_name(path) - path));
}

static bool leads_to(const char *path, int descriptor) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// An absolute link in a copy of another machine's files must lead to that machine's file.
static const char *path_in_root(const char *root, const char *path) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int folder = root[0] ? open(root, O_PATH | O_CLOEXEC) : -1;
    int file = folder < 0 ? -1 : (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    char real_path[PATH_MAX] = "";
    bool is_found = file >= 0 && readlink(text_format("/proc/self/fd/%d", file), real_path,
                                          sizeof real_path - 1) > 0;
    // Under /proc/PID/root, the kernel gives the path as that process would write it.
    bool is_ours = is_found && leads_to(real_path, file);
    if (file >= 0)
        close(file);
    if (folder >= 0)
        close(folder);
    return is_ours ? text_raw(real_path, sizeof real_path)
                   : raw_join(root, is_found ? real_path : path);
}

// The user's folders, then those that the recording was told of, then the system's.
static void try_folders(const struct debug_places *places, const struct profile *profile,
                        const struct search_paths *paths) {
    ARRAY_FOR_EACH(folder, &paths->debug_folders)
        debug_places_try_folder(places, *folder);
    ARRAY_FOR_EACH(setting, &profile->settings) {
        if (strcmp(setting->name, "debug_dirs") != 0)
            continue;
        const char *raw_list = path_before_cleaning(setting->value);
        debug_places_try_list(places, setting->value);
        if (raw_list != setting->value)
            debug_places_try_list(places, raw_list);
    }
    if (paths->sysroot[0])
        debug_places_try_folder(places, raw_join(paths->sysroot, SYSTEM_DEBUG_FOLDER));
    debug_places_try_folder(places, SYSTEM_DEBUG_FOLDER);
}

static bool is_recorded_file(const struct search *search, const struct elf_file *file) {
    const struct module *module = search->module;
    uint64_t seconds = (uint64_t)file->status.st_mtim.tv_sec;
    uint64_t mtime_ns = seconds * 1000000000 + (uint64_t)file->status.st_mtim.tv_nsec;
    if (module->file_bytes == 0) // nothing is known but that it was there before the run
        return !(module->flags & LOG_MODULE_NO_FILE) && file->path == module->raw_path &&
               mtime_ns < search->profile->start_unix_ns;
    // Archives and copies between machines often keep whole seconds only.
    bool has_mtime = file->status.st_mtim.tv_nsec == 0
                         ? seconds == module->file_mtime_ns / 1000000000
                         : mtime_ns == module->file_mtime_ns;
    return has_mtime && (uint64_t)file->status.st_size == module->file_bytes;
}

static bool matches(const struct search *search, const struct elf_file *file) {
    if (search->module->build_id[0])
        return elf_file_build_id(file) == search->module->build_id;
    return search->has_link ? debug_places_is_stored(&file->status) &&
                                  elf_file_checksum(file) == search->link_checksum
                            : is_recorded_file(search, file);
}

// Keeps the file at this path if it describes the module. Returns true if it is some other ELF
// file for the same architecture.
static bool try_path(struct search *search, const char *path) {
    if (module_files_with_code(search->found) && module_files_with_dwarf(search->found))
        return false;
    struct elf_file file;
    if (!elf_file_open(&file, path))
        return false;
    bool is_known = false;
    ARRAY_FOR_EACH(known, &search->found->files)
        is_known |= known->status.st_dev == file.status.st_dev &&
                    known->status.st_ino == file.status.st_ino;
    if (is_known || !matches(search, &file)) {
        bool is_other = !is_known && elf_file_machine(&file) == search->module->elf_machine;
        elf_file_close(&file);
        return is_other;
    }
    ARRAY_PUSH(&search->found->files, file);
    return false;
}

static void try_place(void *search, const char *path) { try_path(search, path); }

// An old binary is often kept under another name, such as app.old.
static void try_every_file(struct search *search, const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));)
        try_path(search, raw_join(raw_join(folder, "/"), item->d_name));
    closedir(listing);
}

static void follow_debug_link(struct search *search, const struct search_paths *paths) {
    const struct elf_file *code = module_files_with_code(search->found);
    const char *link = code ? dwelf_elf_gnu_debuglink(code->elf, &search->link_checksum) : NULL;
    char real_path[PATH_MAX];
    if (!link || !realpath(code->path, real_path))
        return;
    search->has_link = true;
    const char *homes[] = {real_path, search->module->raw_path};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        struct debug_places places = {homes[i], "", link, try_place, search};
        debug_places_try_beside_image(&places);
        try_folders(&places, search->profile, paths);
    }
}

static void try_server(struct search *search, enum served_file kind) {
    const char *path = debuginfod_fetch(kind, search->module->build_id, search->module->name);
    if (path)
        try_path(search, path);
}

// Servers are asked last, and only for what neither this machine nor the log has.
static void try_servers(struct search *search) {
    if (search->module->names == NAMES_LINES)
        return;
    if (!module_files_with_dwarf(search->found))
        try_server(search, SERVED_DEBUG_FILE);
    if (!module_files_with_code(search->found) && !(search->module->flags & LOG_MODULE_NO_FILE))
        try_server(search, SERVED_EXECUTABLE);
}

void module_files_init(struct module_files *found, const struct profile *profile,
                       const struct module *module, const struct search_paths *paths) {
    *found = (struct module_files){0};
    struct search search = {.found = found, .profile = profile, .module = module};
    const char *path = module->raw_path;
    bool is_other = try_path(&search, path_in_root(paths->sysroot, path));
    if (paths->sysroot[0] && found->files.count == 0)
        try_path(&search, path);
    try_folders(&(struct debug_places){path, module->build_id, "", try_place, &search}, profile,
                paths);
    ARRAY_FOR_EACH(folder, &paths->debug_folders)
        try_every_file(&search, *folder);
    follow_debug_link(&search, paths);
    try_servers(&search);
    found->has_changed = is_other && !(module->flags & LOG_MODULE_NO_FILE);
}

void module_files_deinit(struct module_files *found) {
    ARRAY_FOR_EACH(file, &found->files)
        elf_file_close(file);
    free(found->files.items);
}

static const struct elf_file *first_that(const struct module_files *found,
                                         bool (*has_it)(const struct elf_file *)) {
    ARRAY_FOR_EACH(file, &found->files)
        if (has_it(file))
            return file;
    return NULL;
}

const struct elf_file *module_files_with_code(const struct module_files *found) {
    return first_that(found, elf_file_has_code);
}

const struct elf_file *module_files_with_dwarf(const struct module_files *found) {
    return first_that(found, elf_file_has_dwarf);
}

static void add_candidate(void *candidates, const char *path) {
    ARRAY_PUSH((text_array *)candidates, text_raw(path, strlen(path)));
}

void locate_companion(text_array *candidates, const char *name, const char *build_id,
                      const struct elf_file *debug_file, const struct profile *profile,
                      const struct search_paths *paths) {
    const char *home = folder_of(debug_file->path);
    ARRAY_PUSH(candidates,
               name[0] == '/' ? path_in_root(paths->sysroot, name) : raw_join(home, name));
    ARRAY_PUSH(candidates, raw_join(home, text_base_name(name)));
    if (text_starts_with(name, SYSTEM_DEBUG_FOLDER))
        name += strlen(SYSTEM_DEBUG_FOLDER);
    try_folders(&(struct debug_places){name, build_id, "", add_candidate, candidates}, profile,
                paths);
}
