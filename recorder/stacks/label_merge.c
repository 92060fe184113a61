#include "recorder/stacks/label_merge.h"

#include <string.h>
#include <sys/param.h>

#include "machine.h"

// A label's heir is looked for among this many frames above it.
enum { MOST_HEIR_FRAMES = 32 };

// Native frames count from the root here.
struct merge {
    struct label_namer namer;
    struct stack_range thread_stack;
    const struct unwind_frame *frames;
    size_t count;
    size_t taken;               // native frames that are in the result
    struct unwind_frame *first; // the result grows down from the end of its buffer
};

static const struct unwind_frame *native(const struct merge *merge, size_t depth) {
    return &merge->frames[merge->count - 1 - depth];
}

static bool find_function(const struct unwind_module *module, uintptr_t address, uintptr_t *start) {
    return module && module->tables && address - module->start < module->end - module->start &&
           unwind_tables_function_start(module->tables, address - module->bias, start);
}

static bool runs_function_of(const struct unwind_frame *frame, uintptr_t return_address) {
    uintptr_t one, other;
    return find_function(frame->module, arch_plain_return_address(return_address) - 1, &one) &&
           find_function(frame->module, frame->address - frame->is_return_address, &other) &&
           one == other;
}

static bool is_on_thread_stack(const struct merge *merge, uintptr_t address) {
    return stack_range_holds(merge->thread_stack, address);
}

// A label stands below so many native frames, of which the last pushed it at `site`, if not 0.
#define NOWHERE SIZE_MAX
struct place {
    size_t depth;
    uintptr_t site;
};

// The pusher has returned, so the label passes to its caller: one of the `depth` frames above it.
// Where that has returned too, the label stands as far out as it may, and so takes no self time.
static struct place place_with_heir(const struct merge *merge, const struct label *label,
                                    size_t depth) {
    for (size_t up = 0; up < MIN(depth, MOST_HEIR_FRAMES); up++)
        if (runs_function_of(native(merge, depth - 1 - up), label->return_address))
            return (struct place){depth - up, label->return_address};
    return (struct place){0, 0};
}

static struct place find_place(const struct merge *merge, const struct label *label) {
    if (merge->count == 0)
        return (struct place){0, 0};
    for (size_t depth = MAX(merge->taken, 2) - 1; depth < merge->count; depth++) {
        const struct unwind_frame *frame = native(merge, depth), *caller = frame + 1;
        // A step to another stack spans addresses that belong to no frame.
        if (label->frame < frame->stack_pointer || label->frame >= caller->stack_pointer ||
            is_on_thread_stack(merge, frame->stack_pointer) !=
                is_on_thread_stack(merge, label->frame))
            continue;
        bool is_same_call = caller->address == arch_plain_return_address(label->return_address);
        // After an exception, an indirect call from the same place may have led to another
        // function.
        if (label->witness && is_same_call && !runs_function_of(frame, label->site))
            return (struct place){NOWHERE, 0};
        if (!label->site || is_same_call)
            return (struct place){depth + 1, label->site};
        return place_with_heir(merge, label, depth);
    }

    // It lies outside the frames that were found: at or beyond their root, or beyond their leaf.
    const struct unwind_frame *root = native(merge, 0);
    if (label->frame >= root->stack_pointer && label->site && runs_function_of(root, label->site))
        return (struct place){1, label->site};
    if (label->frame >= merge->frames->stack_pointer)
        return (struct place){0, 0};
    if (label->site)
        return place_with_heir(merge, label, merge->count);
    bool shares_stack = is_on_thread_stack(merge, label->frame) &&
                        is_on_thread_stack(merge, merge->frames->stack_pointer);
    return (struct place){shares_stack ? merge->count : 0, 0};
}

static void take_native_frames(struct merge *merge, size_t depth) {
    if (depth <= merge->taken)
        return;
    merge->first -= depth - merge->taken;
    memcpy(merge->first, native(merge, depth - 1), (depth - merge->taken) * sizeof *merge->first);
    merge->taken = depth;
}

static void take_label(struct merge *merge, const struct label *label, unsigned flags) {
    struct place place = find_place(merge, label);
    if (place.depth == NOWHERE)
        return;
    take_native_frames(merge, place.depth);
    struct unwind_frame site = {.address = arch_plain_return_address(place.site),
                                .trust = LOG_TRUST_CFI,
                                .is_return_address = true};
    if (place.site && place.depth == merge->taken)
        site.module = native(merge, place.depth - 1)->module;
    bool has_site =
        site.module && site.address - site.module->start < site.module->end - site.module->start;
    const char *text = label_text(label);
    *--merge->first = merge->namer.frame_of(
        merge->namer.context,
        &(struct label_name){text, label->name_bytes, label->file_bytes,
                             flags & LOG_LABEL_OF_RUNTIME ? label->line : 0, flags, 0},
        has_site ? &site : NULL);
}

static void take_next(struct merge *merge, struct pending_labels *pending, unsigned flags) {
    static const char MORE[] = "[more labels]";
    take_label(merge, pending->labels[--pending->count], flags);
    if (pending->count == 0 && pending->has_overflowed)
        *--merge->first = merge->namer.frame_of(
            merge->namer.context, &(struct label_name){MORE, sizeof MORE - 1, 0, 0, 0, 0}, NULL);
}

static const uint8_t *list_labels(const uint8_t *bytes, struct label_extent extent,
                                  struct pending_labels *pending) {
    pending->count = 0;
    pending->has_overflowed = extent.has_overflowed;
    for (const struct label *label = label_ending_at(bytes, extent.bytes); label;
         label = label_ending_at(bytes, label_start(bytes, label)))
        pending->labels[pending->count++] = label;
    return bytes + extent.bytes;
}

static uintptr_t next_frame(const struct pending_labels *pending) {
    return pending->labels[pending->count - 1]->frame;
}

void label_merge(struct label_merger *merger, struct label_namer namer,
                 struct stack_range thread_stack, const struct capture *capture,
                 const struct unwind_frame **frames, size_t *count) {
    struct pending_labels *program = &merger->program, *runtime = &merger->runtime;
    list_labels(list_labels(capture->bytes, capture->labels[LABELS_OF_PROGRAM], program),
                capture->labels[LABELS_OF_RUNTIME], runtime);
    size_t most = *count + program->count + runtime->count + LABEL_OWNER_COUNT;
    if (most > LOG_MAX_STACK_DEPTH || !frame_room_fit(&merger->room, most))
        return;

    struct unwind_frame *end = merger->room.frames + most;
    struct merge merge = {namer, thread_stack, *frames, *count, 0, end};
    while (program->count > 0 || runtime->count > 0) {
        if (runtime->count == 0 ||
            (program->count > 0 && next_frame(program) >= next_frame(runtime)))
            take_next(&merge, program, 0);
        else
            take_next(&merge, runtime, LOG_LABEL_OF_RUNTIME);
    }
    take_native_frames(&merge, *count);
    *frames = merge.first;
    *count = (size_t)(end - merge.first);
}
