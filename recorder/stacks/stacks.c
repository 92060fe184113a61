#include "recorder/stacks/stacks.h"

#include <stdlib.h>

void stacks_init(struct stacks *stacks, struct stream *stream, struct modules *modules,
                 struct generated_code *generated) {
    stack_table_init(&stacks->table, stream, modules, generated);
    stacks->walks.stream = stacks->walks.java.stream = stacks->detection.stream = stream;
    stacks->walks.modules = stacks->walks.java.modules = stacks->detection.modules = modules;
    stacks->walks.jit = &generated->jit;
}

void stacks_deinit(struct stacks *stacks) {
    stack_table_clear(&stacks->table);
    detection_deinit(&stacks->detection);
    free(stacks->runtime_merger.room.frames);
    java_deinit(&stacks->walks.java);
    free(stacks->java_merger.room.frames);
    free(stacks->merger.room.frames);
    free(stacks->walks.frames);
    free(stacks->walks.join_room);
    node_merger_deinit(&stacks->node_merger);
}

void stacks_begin_stream(struct stacks *stacks) { stack_table_clear(&stacks->table); }

void stacks_begin_round(struct stacks *stacks) {
    jit_expire(stacks->walks.jit);
    java_follow(&stacks->walks.java);
    stacks->walks.last.thread = NULL;
}

void stacks_forget_modules(struct stacks *stacks) {
    stacks->table.previous_depth = 0;
    stacks->walks.kernel_memo = (struct kernel_entry_memo){0};
}

bool stacks_is_own_code(const struct stacks *stacks, const struct unwind_module *module) {
    uintptr_t own_code = stacks->walks.stream->target->program->profiler_code;
    return module && own_code - module->start < module->end - module->start;
}

void stacks_drop_own_frames(const struct stacks *stacks, struct walk_result *walk) {
    for (; walk->count > 0 && stacks_is_own_code(stacks, walk->frames->module); walk->count--)
        walk->frames++;
}

struct walk_result stacks_unwind(struct stacks *stacks, struct thread_facts *thread,
                                 const struct capture *capture, uint64_t captured_ns,
                                 enum own_frames own, struct label_namer namer) {
    modules_note_capture_time(stacks->walks.modules, captured_ns);
    java_begin_capture(&stacks->walks.java, captured_ns);
    struct walk_result walk = walks_unwind(&stacks->walks, thread, capture);
    if (walk.count > 0)
        go_detection_follow(&stacks->detection.go, stacks->walks.stream->target,
                            walk.frames[walk.count - 1].module);
    if (own == OWN_FRAMES_DROPPED)
        stacks_drop_own_frames(stacks, &walk);
    if (capture_label_bytes(capture->labels))
        label_merge(&stacks->merger, namer, thread->stack, capture, &walk.frames, &walk.count);
    detection_follow_modules(&stacks->detection);
    if (stacks->detection.facts.label_flags & LOG_LABEL_OF_JAVASCRIPT)
        node_merge(&stacks->node_merger, &stacks->detection, &stacks->walks, namer, capture, &walk);
    else if (stacks->detection.changes > 0 &&
             (stacks->walks.stream->settings->stacks & STACKS_LABELS))
        runtime_merge(
            &stacks->runtime_merger, &stacks->detection, namer, thread,
            (struct runtime_sighting){capture_runtime_frames(capture),
                                      capture->segment_count ? capture->segments->address : 0,
                                      capture->awaited_futex},
            &walk);
    if (stacks->walks.java.is_walking && (stacks->walks.stream->settings->stacks & STACKS_LABELS))
        java_merge(&stacks->java_merger, &stacks->walks.java, namer, thread, &walk);
    return walk;
}

static struct unwind_frame define_label(void *table, const struct label_name *name,
                                        const struct unwind_frame *site) {
    return stack_table_defined(
        stack_table_label(table, name, site ? stack_table_frame(table, site) : 0));
}

struct label_namer stacks_label_namer(struct stacks *stacks) {
    return (struct label_namer){&stacks->table, define_label};
}

struct logged_stack stacks_log(struct stacks *stacks, struct thread_facts *thread,
                               const struct capture *capture, uint64_t captured_ns,
                               enum own_frames own) {
    struct walk_result walk =
        stacks_unwind(stacks, thread, capture, captured_ns, own, stacks_label_namer(stacks));
    return (struct logged_stack){stack_table_intern(&stacks->table, walk.frames, walk.count),
                                 walk.end, capture->heartbeat_ns, KERNEL_WORK_UNKNOWN};
}
