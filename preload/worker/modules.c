#include "worker/modules.h"

#include <stdlib.h>
#include <string.h>

#include "channel/hash.h"
#include "worker/context.h"
#include "worker/image_file.h"
#include "worker/images.h"

enum {
    // Bounds on a walk through lists that may change under it.
    MOST_NAMESPACES = 16,
    MOST_LIST_STEPS = 1 << 20,

    // Tables are copied for the handle that is closed, and for what may go with it. A sample in a
    // module that goes unpinned keeps its name and the rules that were cached.
    MOST_PINNED_BYTES = 16 << 20,
    MOST_PINNED_BYSTANDER_BYTES = 256 << 10,
    MOST_PINNED_BYSTANDERS = 16,
};

struct mapping {
    struct unwind_module module; // first, so that a module leads back to its mapping
    struct image *image;
    struct mapping *next_retired;
    uintptr_t list_node;
    uint64_t fingerprint, checked_round, serial;
    uint32_t first_generation, last_generation;
    bool is_permanent; // it was loaded with the program
};

// The loader's list head for one namespace. Version 2 (glibc 2.35) added the last field.
struct namespace_head {
    struct r_debug base;
    uintptr_t next;
};

static struct mapping **loaded, *retired; // `loaded` is sorted by address
static size_t loaded_count, loaded_capacity;
static uint32_t scanned_generation, round_generation;
static uint64_t round_number, scanned_round, scanned_ns, last_serial;
static bool expects_modules;

// How the last scan left each namespace. The loader adds only at the end of a list.
static struct list_end {
    uintptr_t head, first_node, last_node, last_dynamic;
} list_ends[MOST_NAMESPACES];
static int known_list_count; // 0 when a module could not be added

// Generations wrap around.
static bool is_at_most(uint32_t one, uint32_t other) { return (int32_t)(other - one) >= 0; }

static bool read_node(uintptr_t address, struct link_map *node, char name[PATH_MAX]) {
    enum { USUAL_NAME_BYTES = 256 };
    if (read_memory(node, address, sizeof *node) != sizeof *node)
        return false;
    size_t length = read_memory(name, (uintptr_t)node->l_name, USUAL_NAME_BYTES);
    if (!memchr(name, '\0', length))
        length = read_memory(name, (uintptr_t)node->l_name, PATH_MAX - 1);
    name[length] = '\0';
    return true;
}

// Changes when the loader's entry or the image in memory does. 0 when either is gone.
static uint64_t fingerprint_of(const struct mapping *mapping) {
    enum { HEADER_BYTES = 512 };
    const struct image *image = mapping->image;
    struct link_map node;
    char name[PATH_MAX];
    uint8_t sign[HEADER_BYTES];
    size_t bytes = image->build_id_bytes ? image->build_id_bytes : sizeof sign;
    uintptr_t address = image->build_id_bytes ? image->build_id_address : image->start;
    if (!read_node(mapping->list_node, &node, name) ||
        read_memory(sign, mapping->module.bias + address, bytes) != bytes)
        return 0;
    uint64_t hash = hash_number(hash_number(0, node.l_addr), (uintptr_t)node.l_ld);
    return hash_bytes(hash_bytes(hash, name, strlen(name)), sign, bytes) | 1;
}

static bool is_still_loaded(struct mapping *mapping) {
    mapping->checked_round = round_number;
    return mapping->is_permanent || fingerprint_of(mapping) == mapping->fingerprint;
}

// The index of the first loaded mapping that starts above `address`.
static size_t index_above(uintptr_t address) {
    size_t low = 0, high = loaded_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (loaded[middle]->module.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct mapping *loaded_at(uintptr_t address) {
    size_t above = index_above(address);
    return above > 0 && address < loaded[above - 1]->module.end ? loaded[above - 1] : NULL;
}

static bool make_room(void) {
    if (loaded_count < loaded_capacity)
        return true;
    size_t capacity = 2 * loaded_capacity + 64;
    struct mapping **grown = realloc(loaded, capacity * sizeof *loaded);
    if (!grown)
        return false;
    loaded = grown;
    loaded_capacity = capacity;
    return true;
}

static void add(uintptr_t list_node, uint32_t generation, bool is_permanent) {
    struct link_map node;
    char name[PATH_MAX];
    struct mapping *mapping = make_room() ? malloc(sizeof *mapping) : NULL;
    struct image *image = mapping && read_node(list_node, &node, name)
                              ? images_load(name, node.l_addr, (uintptr_t)node.l_ld)
                              : NULL;
    if (!image) {
        free(mapping);
        return;
    }
    *mapping = (struct mapping){
        .module = {image->bias + image->start, image->bias + image->end, image->bias,
                   image->tables},
        .image = image,
        .list_node = list_node,
        .checked_round = round_number,
        .serial = ++last_serial,
        .first_generation = generation,
        .is_permanent = is_permanent,
    };
    mapping->fingerprint = is_permanent ? 0 : fingerprint_of(mapping);
    size_t place = index_above(mapping->module.start);
    memmove(loaded + place + 1, loaded + place, (loaded_count++ - place) * sizeof *loaded);
    loaded[place] = mapping;
}

// dlopen adds to the end of the list, so all that stands before the loader itself came with the
// program. Returns the number of those, the loader included.
static int count_permanent_modules(void) {
    static int count = -1;
    struct link_map node = {.l_next = _r_debug.r_map};
    for (int steps = 0; count < 0; steps++) {
        if (steps == MOST_LIST_STEPS ||
            read_memory(&node, (uintptr_t)node.l_next, sizeof node) != sizeof node)
            count = 0;
        else if (node.l_addr == _r_debug.r_ldbase && node.l_addr != 0)
            count = steps + 1;
    }
    return count;
}

// Returns the next namespace's head, or 0.
static uintptr_t read_head(uintptr_t address, uintptr_t *first_node) {
    struct namespace_head head = {.next = 0};
    read_memory(&head, address, sizeof head);
    *first_node = (uintptr_t)head.base.r_map;
    return _r_debug.r_version >= 2 ? head.next : 0;
}

// False when some module of the list is still unknown.
static bool add_modules_of(struct list_end *list, uint32_t generation, int permanent_count) {
    bool is_known = true;
    struct link_map node;
    uintptr_t address = list->first_node;
    for (int steps = 0; address && steps < MOST_LIST_STEPS &&
                        read_memory(&node, address, sizeof node) == sizeof node;
         steps++, address = (uintptr_t)node.l_next) {
        list->last_node = address;
        list->last_dynamic = (uintptr_t)node.l_ld;
        if (node.l_ld && !loaded_at((uintptr_t)node.l_ld))
            add(address, generation, steps < permanent_count);
        is_known &= loaded_at((uintptr_t)node.l_ld) != NULL;
    }
    return is_known && !address;
}

static void add_new_modules(uint32_t generation) {
    bool is_known = true;
    int count = 0;
    for (uintptr_t head = (uintptr_t)&_r_debug; head && count < MOST_NAMESPACES; count++) {
        struct list_end *list = &list_ends[count];
        *list = (struct list_end){.head = head};
        head = read_head(head, &list->first_node);
        is_known &= add_modules_of(list, generation, count == 0 ? count_permanent_modules() : 0);
    }
    known_list_count = is_known ? count : 0;
}

// A few reads, where a scan takes several for each module. Generated code asks in every round.
static bool may_have_new_modules(void) {
    for (int i = 0; i < known_list_count; i++) {
        const struct list_end *list = &list_ends[i];
        uintptr_t first_node, next_head = read_head(list->head, &first_node);
        if (next_head != (i + 1 < known_list_count ? list[1].head : 0) ||
            first_node != list->first_node)
            return true;
        if (!first_node)
            continue;
        struct link_map node;
        struct mapping *last = loaded_at(list->last_dynamic);
        if (read_memory(&node, list->last_node, sizeof node) != sizeof node || node.l_next ||
            !last || !is_still_loaded(last))
            return true;
    }
    return known_list_count == 0;
}

static bool retire_gone_modules(bool may_have_samples) {
    size_t kept = 0, count = loaded_count;
    for (size_t i = 0; i < count; i++) {
        struct mapping *mapping = loaded[i];
        if (is_still_loaded(mapping)) {
            loaded[kept++] = mapping;
            continue;
        }
        mapping->last_generation = scanned_generation;
        mapping->next_retired = retired;
        retired = mapping;
        images_unload(mapping->image, may_have_samples);
    }
    loaded_count = kept;
    return kept < count;
}

static bool has_waiting_captures(void) {
    FOR_EACH_SLOT(slot, &shared->slots)
    if (ring_used_bytes(&slot->ring) > 0 || ring_used_bytes(&slot->markers) > 0)
        return true;
    return false;
}

void modules_scan(void) {
    scanned_ns = now_ns();
    atomic_store(&shared->has_unscanned_captures, false);
    uint32_t generation = atomic_load(&shared->module_generation);
    // The generation ends before the lists are read, so that whatever has taken a retired module's
    // place within it is found by this scan.
    bool has_retired = retire_gone_modules(has_waiting_captures());
    scanned_generation =
        has_retired ? atomic_fetch_add(&shared->module_generation, 1) + 1 : generation;
    if (has_retired) { // perhaps by an unload that no hook saw
        atomic_fetch_add(&shared->frame_rules.unloads_begun, 1);
        atomic_fetch_add(&shared->frame_rules.unloads_ended, 1);
    }
    add_new_modules(generation);
    scanned_round = round_number;
}

void modules_expect(const char *path) {
    image_file_expect(path);
    expects_modules = true;
}

void modules_pin(uintptr_t handle) {
    modules_scan();
    images_locate_files();
    // glibc's handle is the list node, and what a module brought along is listed after it.
    uint64_t first_serial =
        last_serial > MOST_PINNED_BYSTANDERS ? last_serial - MOST_PINNED_BYSTANDERS : 0;
    for (size_t i = 0; i < loaded_count; i++) {
        if (loaded[i]->list_node == handle) {
            first_serial = loaded[i]->serial;
            unwind_tables_pin(loaded[i]->image->tables, MOST_PINNED_BYTES);
        }
    }
    for (size_t i = 0; i < loaded_count; i++)
        if (loaded[i]->serial - first_serial <= MOST_PINNED_BYSTANDERS)
            unwind_tables_pin(loaded[i]->image->tables, MOST_PINNED_BYSTANDER_BYTES);
}

void modules_begin_round(void) {
    round_number++;
    round_generation = atomic_load(&shared->module_generation);
    if (expects_modules ||
        (round_generation != scanned_generation && atomic_load(&shared->has_unscanned_captures)))
        modules_scan();
    expects_modules = expects_modules && image_file_expire_expected();
}

bool modules_end_round(bool is_drained) {
    bool has_freed = false;
    for (struct mapping **link = &retired; is_drained && *link;) {
        struct mapping *mapping = *link;
        if (is_at_most(round_generation, mapping->last_generation)) {
            link = &mapping->next_retired;
            continue;
        }
        *link = mapping->next_retired;
        images_release(mapping->image);
        free(mapping);
        has_freed = true;
    }
    return has_freed;
}

void modules_note_capture_time(uint64_t captured_ns) {
    if (captured_ns > scanned_ns)
        scanned_round = round_number - 1;
}

static bool is_scan_stale(void) {
    if (scanned_round == round_number)
        return false;
    scanned_round = round_number;
    scanned_ns = now_ns();
    return may_have_new_modules();
}

const struct unwind_module *modules_find(uintptr_t address, uint32_t generation) {
    // No hook sees a module arrive, nor one go that another namespace's libc unloads.
    struct mapping *found = loaded_at(address);
    if (found ? found->checked_round != round_number && !is_still_loaded(found)
              : !is_at_most(generation, scanned_generation) || is_scan_stale()) {
        modules_scan();
        found = loaded_at(address);
    }
    if (found && !is_at_most(found->first_generation, generation))
        found = NULL;
    for (struct mapping *mapping = retired; mapping; mapping = mapping->next_retired) {
        if (address < mapping->module.start || address >= mapping->module.end ||
            !is_at_most(mapping->first_generation, generation) ||
            !is_at_most(generation, mapping->last_generation))
            continue;
        if (found && (found->image != mapping->image || found->module.bias != mapping->module.bias))
            return NULL;
        found = mapping;
    }
    return found ? &found->module : NULL;
}

struct image *modules_image_of(const struct unwind_module *module) {
    const struct mapping *mapping = loaded_at(module->start);
    if (mapping && &mapping->module == module)
        return mapping->image;
    for (mapping = retired; mapping; mapping = mapping->next_retired)
        if (&mapping->module == module)
            return mapping->image;
    return NULL;
}
