#include "outside/process/space.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "common/hash.h"
#include "outside/process/now.h"
#include "recorder/modules/mapped_path.h"

enum {
    MOST_MAPPINGS = 1 << 18,
    TRUST_PER_WORK = 100,

    // A larger area without rights is a reserve, and one that is deeper in use may be a heap.
    MOST_GUARD_BYTES = 1 << 20,
    MOST_FIRST_DEPTH_BYTES = 256 << 10,
};

// 0 until exec has finished.
static uint64_t read_fingerprint(const struct folder *folder, uintptr_t *headers, uintptr_t *vdso) {
    ElfW(auxv_t) entries[MOST_AUXILIARY_ENTRIES];
    size_t bytes = folder_read(folder, "auxv", entries, sizeof entries);
    bool is_whole = false;
    for (size_t i = 0; i < bytes / sizeof *entries; i++) {
        if (entries[i].a_type == AT_PHDR)
            *headers = entries[i].a_un.a_val;
        if (entries[i].a_type == AT_SYSINFO_EHDR)
            *vdso = entries[i].a_un.a_val;
        is_whole |= entries[i].a_type == AT_EXECFN;
    }
    return is_whole ? hash_bytes(0, entries, bytes) | 1 : 0;
}

bool space_init(struct space *space, const struct folder *folder) {
    *space = (struct space){.folder = folder, .open_file = -1};
    space->fingerprint = read_fingerprint(folder, &space->program_headers, &space->vdso);
    space->is_fork = folder_is_plain_fork(folder);
    space->memory = folder_open_file(folder, "mem", O_RDONLY);
    root_init(&space->root, folder);
    space_refresh(space);
    if (space->fingerprint && space->mappings.count > 0)
        return true;
    space_deinit(space);
    return false;
}

static void free_list(struct mapping_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free((void *)list->items[i].path);
    free(list->items);
}

void space_deinit(struct space *space) {
    free_list(&space->mappings);
    root_deinit(&space->root);
    if (space->memory >= 0)
        close(space->memory);
    if (space->open_file >= 0)
        close(space->open_file);
}

// The descriptor is at its end once nobody uses that memory. A child of vfork leaves it in use.
static bool is_in_use(const struct space *space) {
    return pread(space->memory, &(uint8_t){0}, 1, (off_t)space->program_headers) != 0;
}

bool space_is_current(const struct space *space) {
    uintptr_t headers, vdso;
    return (space->memory < 0 || is_in_use(space)) &&
           read_fingerprint(space->folder, &headers, &vdso) == space->fingerprint;
}

bool space_seems_current(const struct space *space) {
    return space->memory < 0 || space->is_fork ? space_is_current(space) : is_in_use(space);
}

static bool append(void *context, const struct proc_mapping *mapping) {
    struct mapping_list *list = context;
    if (list->count > 0 && mapping->start < list->items[list->count - 1].end)
        return true; // they have changed while they were read
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        void *grown = realloc(list->items, capacity * sizeof *list->items);
        if (!grown)
            return false;
        list->items = grown;
        list->capacity = capacity;
    }
    struct proc_mapping *item = &list->items[list->count];
    *item = *mapping;
    item->path = strndup(mapping->path, PATH_MAX - 1);
    return item->path && ++list->count < MOST_MAPPINGS;
}

static void restore_newlines(const struct root *root, const struct mapping_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        char *path = (char *)list->items[i].path; // the list's own copy
        struct stat file;
        if (mapped_path_may_have_newline(path) && root_examine(root, path, &file) != 0)
            mapped_path_restore_newlines(path);
    }
}

bool space_is_stale(const struct space *space) { return monotonic_ns() >= space->trusted_until_ns; }

void space_expect_mappings(struct space *space) { space->trusted_until_ns = 0; }

void space_refresh(struct space *space) {
    if (!space_is_stale(space))
        return;
    uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    space->listed_ns = monotonic_ns();
    struct mapping_list list = {0};
    proc_list_all_mappings(folder_paths(space->folder), append, &list);
    restore_newlines(&space->root, &list);
    if (list.count > 0 && space_is_current(space)) {
        free_list(&space->mappings);
        space->mappings = list;
    } else {
        free_list(&list);
    }
    space->trusted_until_ns =
        monotonic_ns() + TRUST_PER_WORK * (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static int compare_with_mapping(const void *address_pointer, const void *item) {
    uintptr_t address = *(const uintptr_t *)address_pointer;
    const struct proc_mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

const struct proc_mapping *space_mapping_at(const struct space *space, uintptr_t address) {
    return bsearch(&address, space->mappings.items, space->mappings.count,
                   sizeof *space->mappings.items, compare_with_mapping);
}

static size_t read_file(struct space *space, uint8_t *to, uintptr_t from, size_t bytes) {
    const struct proc_mapping *mapping = space_mapping_at(space, from);
    if (!mapping || mapping->is_writable || !mapping->is_readable)
        return 0;
    bytes = MIN(bytes, mapping->end - from);
    if (mapping->start == space->vdso && getauxval(AT_SYSINFO_EHDR)) { // which is the same as ours
        struct iovec own = {(void *)(getauxval(AT_SYSINFO_EHDR) + from - space->vdso), bytes};
        ssize_t got = process_vm_readv(getpid(), &(struct iovec){to, bytes}, 1, &own, 1, 0);
        return got > 0 ? (size_t)got : 0;
    }
    if (space->open_inode != mapping->inode) {
        if (space->open_file >= 0)
            close(space->open_file);
        space->open_file = root_open_mapped(&space->root, space->folder, mapping);
        space->open_inode = mapping->inode;
    }
    ssize_t got = space->open_file < 0 ? 0
                                       : pread(space->open_file, to, bytes,
                                               (off_t)(mapping->offset + (from - mapping->start)));
    return got > 0 ? (size_t)got : 0;
}

size_t space_read(void *context, void *to, uintptr_t from, size_t bytes) {
    struct space *space = context;
    ssize_t got = space->memory < 0 ? 0 : pread(space->memory, to, bytes, (off_t)from);
    if (got != 0)
        return got > 0 ? (size_t)got : 0;
    size_t done = 0;
    for (size_t part = 1; part > 0 && done < bytes; done += part)
        part = read_file(space, (uint8_t *)to + done, from + done, bytes - done);
    return done;
}

// This goes by the id, so the descriptor has to vouch for it afterwards.
bool space_gather(void *context, void *to, size_t bytes, const struct iovec *pieces, size_t count) {
    const struct space *space = context;
    uint8_t byte;
    return space->memory >= 0 &&
           process_vm_readv(space->folder->pid, &(struct iovec){to, bytes}, 1, pieces, count, 0) ==
               (ssize_t)bytes &&
           pread(space->memory, &byte, 1, (off_t)space->program_headers) != 0;
}

// It grows only when it is touched, so a stack pointer can lie below its mapping.
static struct stack_range find_main_stack(const struct mapping_list *list) {
    for (size_t count = list->count; count > 1; count--) {
        const struct proc_mapping *mapping = &list->items[count - 1], *below = mapping - 1;
        if (strcmp(mapping->path, "[stack]") == 0)
            return (struct stack_range){
                MAX(below->end, mapping->start - MIN(mapping->start, 64U << 20)), mapping->end};
    }
    return (struct stack_range){0, 0};
}

struct stack_range space_find_stack(struct space *space, uintptr_t stack_pointer,
                                    uintptr_t handle) {
    const struct proc_mapping *mapping = space_mapping_at(space, stack_pointer);
    if (!mapping || !mapping->is_writable) {
        space_refresh(space);
        mapping = space_mapping_at(space, stack_pointer);
    }
    struct stack_range main_stack = find_main_stack(&space->mappings);
    if (stack_range_holds(main_stack, stack_pointer))
        return main_stack;
    if (!mapping || mapping == space->mappings.items)
        return (struct stack_range){0, 0};
    const struct proc_mapping *below = mapping - 1;
    if (below->end != mapping->start || below->is_readable ||
        below->end - below->start > MOST_GUARD_BYTES)
        return (struct stack_range){0, 0};
    if (handle > stack_pointer && handle < mapping->end) // libc keeps that above the stack
        return (struct stack_range){mapping->start, handle};
    return mapping->end - stack_pointer <= MOST_FIRST_DEPTH_BYTES
               ? (struct stack_range){mapping->start, mapping->end}
               : (struct stack_range){0, 0};
}
