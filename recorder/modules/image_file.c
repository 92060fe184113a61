#include "recorder/modules/image_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "recorder/modules/debug_files.h"
#include "recorder/modules/mapped_path.h"

#define DELETED_SUFFIX " (deleted)"

#define EXPECTATION_NS SECOND_NS

// Opening a device or a pipe could have an effect.
static int open_regular(const char *path, struct stat *file) {
    return stat(path, file) == 0 && S_ISREG(file->st_mode) ? open(path, O_RDONLY | O_NONBLOCK) : -1;
}

static uintptr_t start_of(const struct image *image) { return image->bias + image->start; }

// From outside, the file is opened at once, since the process may end at any moment.
static void set_outside_path(struct image *image, const char *path) {
    const struct target *target = images_target(image->set);
    size_t length = strlen(path), suffix_length = strlen(DELETED_SUFFIX);
    bool is_shared = false;
    image->descriptor =
        target->outside->open_mapped_file(target->context, start_of(image), &is_shared);
    bool is_deleted = !is_shared && length > suffix_length &&
                      !strcmp(path + length - suffix_length, DELETED_SUFFIX);
    image->path = strndup(path, is_deleted ? length - suffix_length : length);
    if (!is_shared || fstat(image->descriptor, &image->file) != 0) {
        image->flags |= LOG_MODULE_NO_FILE;
        image->has_changed = true;
    }
}

static void set_path(struct image *image, const char *path, uint64_t inode) {
    size_t length = strlen(path), suffix_length = strlen(DELETED_SUFFIX);
    struct stat file;
    bool exists = path[0] == '/' && stat(path, &file) == 0;
    bool is_deleted = length > suffix_length &&
                      !strcmp(path + length - suffix_length, DELETED_SUFFIX) &&
                      !(exists && file.st_ino == inode);
    image->path = strndup(path, is_deleted ? length - suffix_length : length);
    if (exists && !is_deleted) {
        image->file = file;
    } else {
        image->flags |= LOG_MODULE_NO_FILE;
        image->has_changed = true;
    }
}

static void set_mapped_path(struct image *image, const struct proc_mapping *mapping) {
    struct stat file;
    bool has_newline =
        mapped_path_may_have_newline(mapping->path) && stat(mapping->path, &file) != 0;
    char *restored = has_newline ? strdup(mapping->path) : NULL;
    if (restored)
        mapped_path_restore_newlines(restored);
    set_path(image, restored ? restored : mapping->path, mapping->inode);
    free(restored);
}

// The images whose files are sought, by address, as the kernel lists the mappings.
struct sought_images {
    struct image **next, **end;
};

static int compare_starts(const void *left_image, const void *right_image) {
    uintptr_t left = start_of(*(struct image *const *)left_image);
    uintptr_t right = start_of(*(struct image *const *)right_image);
    return (left > right) - (left < right);
}

static bool locate_in_mapping(void *context, const struct proc_mapping *mapping) {
    struct sought_images *sought = context;
    for (; sought->next < sought->end && start_of(*sought->next) < mapping->end; sought->next++)
        if (start_of(*sought->next) >= mapping->start)
            set_mapped_path(*sought->next, mapping);
    return sought->next < sought->end;
}

// The loader's name may be relative to a folder that the host has left, or a link that has moved.
static void locate_by_mappings(struct images *images) {
    size_t count = 0;
    for (struct image *image = images->first; image; image = image->next)
        count += image->is_loaded && !image->path;
    struct image **list = count > 0 ? malloc(count * sizeof(struct image *)) : NULL;
    if (!list)
        return;
    struct sought_images sought = {list, list};
    for (struct image *image = images->first; image; image = image->next)
        if (image->is_loaded && !image->path)
            *sought.end++ = image;
    qsort(list, count, sizeof(struct image *), compare_starts);
    proc_list_mappings(images_target(images)->proc, locate_in_mapping, &sought);
    free(list);
}

void image_file_locate_all(struct images *images) {
    if (images_target(images)->outside) { // where an image is named after its mapping
        for (struct image *image = images->first; image; image = image->next)
            if (!image->path)
                set_outside_path(image, image->loader_name);
        return;
    }
    locate_by_mappings(images);
    for (struct image *image = images->first; image; image = image->next) {
        char resolved[PATH_MAX];
        if (image->path)
            continue;
        const char *name = image->flags & LOG_MODULE_MAIN ? images->executable : image->loader_name;
        bool is_path = strchr(name, '/') && realpath(name, resolved);
        set_path(image, is_path ? resolved : name, 0);
    }
}

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_ino == other->st_ino && one->st_dev == other->st_dev &&
           one->st_size == other->st_size && one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
           one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

int image_file_borrow(struct image *image) {
    const struct target *target = images_target(image->set);
    struct stat file;
    if (image->descriptor < 0 && target->outside)
        image->descriptor = image->is_loaded && image->path
                                ? target->outside->open_mapped_file(target->context,
                                                                    start_of(image), &(bool){false})
                                : -1;
    else if (image->descriptor < 0 && (image->flags & LOG_MODULE_MAIN) && image->has_changed)
        image->descriptor = proc_open_program(target->proc);
    else if (image->descriptor < 0 && image->path && !image->has_changed)
        image->descriptor = open_regular(image->path, &file);
    if (image->descriptor < 0 || fstat(image->descriptor, &file) != 0)
        return -1;
    if (image->file.st_ino == 0)
        image->file = file;
    if (is_same_file(&file, &image->file))
        return image->descriptor;
    image_file_close(image);
    image->has_changed = true;
    return -1;
}

static void trace_attempt(void *context, const char *path, const char *outcome) {
    const struct image *image = context;
    stream_trace(image->set->stream, "debug file for %s: %s: %s", image->path, path, outcome);
}

static int open_in_root(void *image, const char *path) {
    const struct target *target = images_target(((struct image *)image)->set);
    return target->outside->open_path(target->context, path);
}

int image_file_borrow_debug_file(struct image *image) {
    if (image->debug_descriptor < 0 && !image->has_no_debug_file && image->path) {
        struct debug_query query = {image->path,
                                    image_file_borrow(image),
                                    image->build_id,
                                    image->build_id_bytes,
                                    image->set->stream->settings->debug_dirs,
                                    trace_attempt,
                                    image,
                                    images_target(image->set)->outside ? open_in_root : NULL};
        image->debug_descriptor = debug_files_open(&query);
        image->has_no_debug_file = image->debug_descriptor < 0;
    }
    return image->debug_descriptor;
}

void image_file_close(struct image *image) {
    if (image->descriptor >= 0)
        close(image->descriptor);
    if (image->debug_descriptor >= 0)
        close(image->debug_descriptor);
    image->descriptor = image->debug_descriptor = -1;
}

bool image_file_has_changed(struct image *image) {
    struct stat file;
    if (!image->has_changed && image->path)
        image->has_changed = stat(image->path, &file) != 0 || !is_same_file(&file, &image->file);
    return image->has_changed;
}

#define FOR_EACH_EXPECTED_FILE(file, images)                 \
    for (struct expected_file * (file) = (images)->expected; \
         (file) < (images)->expected + MOST_EXPECTED_FILES; (file)++)

static uint64_t hash_of(const char *name) { return hash_bytes(0, name, strlen(name)) | 1; }

static void drop(struct expected_file *file) {
    if (file->name_hash)
        close(file->descriptor);
    *file = (struct expected_file){0};
}

void image_file_expect(struct images *images, const char *path) {
    struct expected_file *place = images->expected;
    FOR_EACH_EXPECTED_FILE(file, images) {
        if (file->name_hash == hash_of(path))
            drop(file);
        if (file->opened_ns < place->opened_ns)
            place = file;
    }
    drop(place);
    struct stat file;
    int descriptor = open_regular(path, &file);
    if (descriptor >= 0)
        *place =
            (struct expected_file){hash_of(path), target_now_ns(images_target(images)), descriptor};
}

void image_file_adopt_expected(struct image *image) {
    uint64_t name_hash = hash_of(image->loader_name);
    FOR_EACH_EXPECTED_FILE(file, image->set) {
        if (file->name_hash == name_hash && image->descriptor < 0) {
            image->descriptor = file->descriptor;
            *file = (struct expected_file){0};
        }
    }
}

bool image_file_expire_expected(struct images *images) {
    bool is_any_left = false;
    FOR_EACH_EXPECTED_FILE(file, images) {
        if (file->name_hash &&
            target_now_ns(images_target(images)) - file->opened_ns > EXPECTATION_NS)
            drop(file);
        is_any_left |= file->name_hash != 0;
    }
    return is_any_left;
}

void image_file_drop_expected(struct images *images) {
    FOR_EACH_EXPECTED_FILE(file, images)
        drop(file);
}

void image_file_forget_descriptors(struct images *images) {
    memset(images->expected, 0, sizeof images->expected);
    for (struct image *image = images->first; image; image = image->next)
        image->descriptor = image->debug_descriptor = -1;
}
