#include "recorder/runtimes/detection.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "recorder/modules/image_exports.h"

// A module is listed before it is relocated.
enum { MOST_TRIES = 16 };

void detection_deinit(struct detection *detection) {
    if (detection->room)
        munmap(detection->room, sizeof *detection->room);
}

struct candidate {
    struct modules *modules;
    struct image_exports exports;
};

static const struct image *program_of(const struct modules *modules) {
    const struct image *image = modules->images.first;
    while (image && !(image->flags & LOG_MODULE_MAIN))
        image = image->next;
    return image;
}

// A program that names a library's variable has the only live copy of it.
static struct address_range find_export(void *context, const char *name) {
    const struct candidate *candidate = context;
    size_t bytes, copy_bytes;
    uintptr_t address = image_exports_find(&candidate->exports, name, &bytes);
    const struct image *program = address ? program_of(candidate->modules) : NULL;
    if (program) {
        struct image_exports exports = image_exports_of(program);
        uintptr_t copy = image_exports_find(&exports, name, &copy_bytes);
        address = copy && copy_bytes == bytes ? copy : address;
    }
    return (struct address_range){address, address + bytes};
}

static enum runtime_verdict recognize(const struct runtime_search *search, struct runtime *runtime,
                                      struct runtime_facts *facts) {
    enum runtime_verdict verdict = RUNTIME_ABSENT;
    runtime->module = search->module;
#define RECOGNIZE(name)                                                   \
    if (verdict == RUNTIME_ABSENT) {                                      \
        runtime->kind = RUNTIME_##name;                                   \
        verdict = name##_recognize(search, &runtime->layout.name, facts); \
    }
    RUNTIMES(RECOGNIZE)
    return verdict;
}

static void conclude(struct detection *detection, enum runtime_verdict verdict) {
    const struct target *target = detection->stream->target;
    if (verdict == detection->verdict)
        return;
    detection->verdict = verdict;
    detection->changes++;
    if (target->show_runtime)
        target->show_runtime(target->context,
                             verdict == RUNTIME_READABLE ? &detection->runtime : NULL);
}

static void examine(struct detection *detection, const struct image *image, uint64_t serial) {
    struct candidate candidate = {detection->modules, image_exports_of(image)};
    detection->serial = serial;
    detection->module =
        (struct address_range){image->bias + image->start, image->bias + image->end};
    struct runtime_search search = {candidate.exports.memory, find_export, &candidate,
                                    detection->module};
    conclude(detection, recognize(&search, &detection->runtime, &detection->facts));
}

static const struct image *own_image(const struct detection *detection) {
    uint64_t serial;
    const struct image *image =
        modules_loaded_at(detection->modules, detection->module.start, &serial);
    return image && serial == detection->serial ? image : NULL;
}

static void forget_if_gone(struct detection *detection) {
    if (detection->verdict != RUNTIME_ABSENT && !own_image(detection))
        conclude(detection, RUNTIME_ABSENT);
}

void detection_follow_modules(struct detection *detection) {
    const struct modules *modules = detection->modules;
    if (modules->last_serial == detection->examined_serial)
        return;
    forget_if_gone(detection);
    for (size_t i = 0; i < modules->loaded_count && detection->verdict == RUNTIME_ABSENT; i++) {
        uint64_t serial;
        const struct image *image = modules_loaded(modules, i, &serial);
        detection->tries_left = MOST_TRIES;
        if (serial > detection->examined_serial && !(image->flags & LOG_MODULE_PROFILER))
            examine(detection, image, serial);
    }
    detection->examined_serial = modules->last_serial;
}

void detection_begin_stream(struct detection *detection, const char *executable, bool is_late) {
    const char *slash = strrchr(executable, '/'), *program = slash ? slash + 1 : executable;
    bool is_likely = false;
#define SUSPECT(name) is_likely |= strstr(program, #name) != NULL;
    RUNTIMES(SUSPECT)
    go_detection_begin(&detection->go, detection->modules);
    detection->is_explained = false;
    uint64_t stacks = detection->stream->settings->stacks;
    if (detection->verdict == RUNTIME_ABSENT && (stacks & STACKS_LABELS) &&
        (is_likely || is_late || !(stacks & STACKS_NATIVE))) {
        modules_scan(detection->modules);
        detection_follow_modules(detection);
    }
}

static void try_again(struct detection *detection) {
    const struct image *image =
        detection->verdict == RUNTIME_UNREADABLE ? own_image(detection) : NULL;
    if (image)
        examine(detection, image, detection->serial);
}

void detection_end_round(struct detection *detection) {
    forget_if_gone(detection);
    detection_follow_modules(detection);
    if (detection->verdict == RUNTIME_UNREADABLE && detection->tries_left > 0) {
        detection->tries_left--;
        try_again(detection);
    }
}

void detection_explain(struct detection *detection) {
    if (detection->is_explained)
        return;
    try_again(detection);
    if (detection->verdict != RUNTIME_UNREADABLE)
        return;
    char text[2 * sizeof detection->facts.problem];
    snprintf(text, sizeof text, "%s, so stacks show the interpreter and no %s functions",
             detection->facts.problem, detection->facts.language);
    record_notice(detection->stream, LOG_NOTICE_RUNTIME_UNREADABLE, text);
    detection->is_explained = true;
}

const struct runtime_frames *detection_read(struct detection *detection,
                                            struct runtime_thread *thread,
                                            const struct copy_plan *plan) {
    if (detection->verdict != RUNTIME_READABLE || !thread->handle)
        return NULL;
    if (!detection->room) {
        void *room = mmap(NULL, sizeof *detection->room, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room == MAP_FAILED)
            return NULL;
        detection->room = room;
    }
    runtime_place_from_plan(&detection->room->reading.place, plan);
    return runtime_read(&detection->runtime, detection->room,
                        (struct snapshot_source){detection->stream->target->memory, NULL, NULL},
                        thread, true);
}
