#include "recorder/runtimes/java/java.h"

#include <stdio.h>
#include <stdlib.h>

#include "recorder/runtimes/java/frames.h"
#include "recorder/runtimes/java/library.h"
#include "recorder/runtimes/java/threads.h"

enum { NAMED_THREADS = 256 };
#define NAME_INTERVAL_NS (500 * MILLISECOND_NS)

struct java_vm {
    struct jvm jvm;
    enum jvm_state state;
    uint64_t serial; // of its library
    uintptr_t library;
    bool has_layout, has_tried, is_explained; // the second in this round, the third in this stream
    char problem[128];

    struct java_step *steps;
    size_t step_count, step_capacity;
    struct naming {
        pid_t tid;
        uint64_t due_ns;
    } namings[NAMED_THREADS];
};

void java_deinit(struct java *java) {
    if (!java->vm)
        return;
    jvm_deinit(&java->vm->jvm);
    free(java->vm->steps);
    free(java->vm);
    java->vm = NULL;
    java->code_cache = (struct address_range){0, 0};
}

static void look_for_library(struct java *java) {
    const struct modules *modules = java->modules;
    const struct target *target = java->stream->target;
    for (size_t i = 0;
         modules->last_serial != java->examined_serial && i < modules->loaded_count && !java->vm;
         i++) {
        uint64_t serial;
        const struct image *image = modules_loaded(modules, i, &serial);
        if (serial <= java->examined_serial || !jvm_library_matches(image) ||
            !(java->vm = calloc(1, sizeof *java->vm)))
            continue;
        java->vm->jvm = (struct jvm){
            .memory = target->memory, .now_ns = target->now_ns, .clock_context = target->context};
        java->vm->serial = serial;
        java->vm->library = image->bias + image->start;
    }
    java->examined_serial = modules->last_serial;
}

// NULL when it has been unloaded.
static struct image *library_of(const struct java *java) {
    uint64_t serial;
    const struct image *image = modules_loaded_at(java->modules, java->vm->library, &serial);
    return image && serial == java->vm->serial ? (struct image *)image : NULL;
}

static void try_to_start(struct java *java) {
    struct java_vm *vm = java->vm;
    struct image *library = library_of(java);
    vm->has_tried = true;
    if (!vm->has_layout && library)
        vm->has_layout = jvm_library_read_layout(library, &vm->jvm.layout);
    if (vm->has_layout)
        vm->state = jvm_start(&vm->jvm, vm->problem, sizeof vm->problem);
    if (vm->state == JVM_RUNNING)
        java->code_cache = vm->jvm.code_cache;
}

void java_follow(struct java *java) {
    if (java->vm && !library_of(java))
        java_deinit(java);
    look_for_library(java);
    if (!java->vm)
        return;
    if (java->vm->state == JVM_STARTING)
        try_to_start(java);
    if (java->vm->state == JVM_RUNNING) {
        jvm_follow(&java->vm->jvm);
        jvm_ages_look(&java->vm->jvm);
    }
    java->vm->has_tried = false;
}

void java_begin_stream(struct java *java) {
    java_follow(java);
    if (java->vm)
        java->vm->is_explained = false;
}

void java_suspect(struct java *java) {
    look_for_library(java);
    struct java_vm *vm = java->vm;
    if (vm && vm->state == JVM_STARTING && !vm->has_tried)
        try_to_start(java);
    if (!vm || vm->state != JVM_UNKNOWN || vm->is_explained)
        return;
    char text[2 * sizeof vm->problem];
    snprintf(text, sizeof text, "%s, so Java's methods have names only from a perf map",
             vm->problem);
    record_notice(java->stream, LOG_NOTICE_RUNTIME_UNREADABLE, text);
    vm->is_explained = true;
}

static struct java_step *add_step(struct java_vm *vm, size_t index) {
    // A walk may start again.
    while (vm->step_count > 0 && vm->steps[vm->step_count - 1].index >= index)
        vm->step_count--;
    if (vm->step_count == vm->step_capacity) {
        size_t capacity = 2 * vm->step_capacity + 64;
        struct java_step *grown = reallocarray(vm->steps, capacity, sizeof *grown);
        if (!grown)
            return NULL;
        vm->steps = grown;
        vm->step_capacity = capacity;
    }
    return &vm->steps[vm->step_count++];
}

bool java_step(struct java *java, size_t index, struct frame_state *state, enum log_trust *trust) {
    struct java_vm *vm = java->vm;
    if (!java->is_walking) {
        java->is_walking = true;
        vm->step_count = 0;
        jvm_make_room(&vm->jvm);
        jvm_ages_begin_sample(&vm->jvm, java->captured_ns);
    }
    struct java_step *step = add_step(vm, index);
    if (!step)
        return false;
    step->index = index;
    step->address = state_pc(state);
    step->stack_pointer = state_sp(state);
    return jvm_frames_step(&vm->jvm, state, trust, &step->frame);
}

size_t java_steps(const struct java *java, const struct java_step **steps) {
    *steps = java->is_walking ? java->vm->steps : NULL;
    return java->is_walking ? java->vm->step_count : 0;
}

// The JVM gives the kernel the start of a name, and may shorten it in the middle. It writes a
// character beyond 16 bits as two surrogates.
static bool agrees_with_kernel(const struct shown_name *name, const struct thread_facts *thread) {
    enum { SURE_BYTES = 6, STARTS_SURROGATE = 0xed, STARTS_FOUR_BYTES = 0xf0 };
    union thread_name kernel = thread_name_of(thread);
    size_t same = 0;
    while (same < SURE_BYTES && name->text[same] && name->text[same] == kernel.text[same])
        same++;
    return strcmp(name->text, "main") == 0 || same == SURE_BYTES ||
           name->text[same] == kernel.text[same] ||
           ((uint8_t)name->text[same] >= STARTS_FOUR_BYTES &&
            (uint8_t)kernel.text[same] == STARTS_SURROGATE);
}

void java_name_thread(struct java *java, struct thread_facts *thread) {
    struct java_vm *vm = java->vm;
    const struct target *target = java->stream->target;
    pid_t tid = atomic_load(&thread->tid);
    struct naming *naming = &vm->namings[(size_t)tid % NAMED_THREADS];
    uintptr_t record = vm->step_count > 0 ? vm->steps[vm->step_count - 1].frame.thread : 0;
    uint64_t now_ns = vm->jvm.ages.looked_ns;
    if (!record || (naming->tid == tid && now_ns < naming->due_ns))
        return;
    *naming = (struct naming){tid, now_ns + NAME_INTERVAL_NS};
    struct shown_name name;
    bool is_read = jvm_threads_read_name(&vm->jvm, record, tid, &name);
    if (is_read && !agrees_with_kernel(&name, thread))
        target->refresh_name(target->context, thread);
    if (is_read && agrees_with_kernel(&name, thread))
        thread->runtime_name = name;
    else if (!agrees_with_kernel(&thread->runtime_name, thread))
        thread->runtime_name = (struct shown_name){""};
}
