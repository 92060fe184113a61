#include "recorder/stacks/node_merge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/hash.h"
#include "recorder/stacks/node_walk.h"

enum { RECORD_BYTES = 2 * sizeof(uintptr_t) }; // a saved frame pointer and a return address
enum { SPARE_FRAMES = 256 };

struct merge {
    struct node_merger *merger;
    const struct detection *detection;
    struct walks *walks;
    struct label_namer namer;
    const struct runtime_frames *found;
    size_t index_size;
    struct unwind_frame *end;
    size_t spare; // room for more frames than the walk has
};

void node_merger_deinit(struct node_merger *merger) {
    builtins_deinit(&merger->builtins);
    free(merger->room.frames);
    free(merger->rewalked);
    free(merger->index);
}

static uint16_t *entry_of(const struct merge *merge, uintptr_t anchor) {
    uint16_t *index = merge->merger->index;
    size_t at = (size_t)hash_number(0, anchor) % merge->index_size;
    while (index[at] && merge->found->frames[index[at] - 1].anchor != anchor)
        at = (at + 1) % merge->index_size;
    return &index[at];
}

static void make_index(struct merge *merge) {
    merge->index_size = 2 * (size_t)merge->found->count + 1;
    memset(merge->merger->index, 0, merge->index_size * sizeof *merge->merger->index);
    for (uint16_t i = 0; i < merge->found->count; i++) {
        uint16_t *entry = entry_of(merge, merge->found->frames[i].anchor);
        *entry = *entry ? *entry : (uint16_t)(i + 1);
    }
}

static struct unwind_frame frame_of(const struct merge *merge, const struct runtime_frame *frame) {
    const char *texts = runtime_frames_text(merge->found);
    char text[2 * MOST_RUNTIME_STRING_BYTES];
    memcpy(text, texts + frame->name.at, frame->name.bytes);
    memcpy(text + frame->name.bytes, texts + frame->file.at, frame->file.bytes);
    return merge->namer.frame_of(
        merge->namer.context,
        &(struct label_name){text, frame->name.bytes, frame->file.bytes, frame->line,
                             LOG_LABEL_OF_RUNTIME | LOG_LABEL_OF_JAVASCRIPT, frame->first_line},
        NULL);
}

// Adds the frames with this anchor, and says whether there are any.
static bool add_frames(struct merge *merge, uintptr_t anchor) {
    struct unwind_frame *first = merge->end;
    for (size_t i = *entry_of(merge, anchor) - (size_t)1;
         i < merge->found->count && merge->found->frames[i].anchor == anchor && merge->spare > 0;
         i++, merge->spare--)
        *merge->end++ = frame_of(merge, &merge->found->frames[i]);
    return merge->end > first;
}

// The frame pointer of a frame in V8's own code, or 0. A C++ function has unwind tables, and may
// lie on top of what an earlier JavaScript function left.
static uintptr_t frame_pointer_of(const struct unwind_frame *frame,
                                  const struct unwind_frame *end) {
    const struct unwind_frame *caller = frame + 1;
    while (caller < end && !caller->stack_pointer)
        caller++;
    return caller < end && caller->trust != LOG_TRUST_CFI &&
                   caller->stack_pointer - RECORD_BYTES >= frame->stack_pointer
               ? caller->stack_pointer - RECORD_BYTES
               : 0;
}

static bool make_room(struct node_merger *merger, size_t count) {
    if (!merger->index)
        merger->index = malloc((2 * MOST_RUNTIME_FRAMES + 1) * sizeof *merger->index);
    return merger->index && count <= LOG_MAX_STACK_DEPTH && frame_room_fit(&merger->room, count);
}

// Adds the functions that run in this frame, and says whether they take its place. Else it becomes
// the frame to show, and `*pointer` that of a function which it works for, or 0.
static bool replace(struct merge *merge, struct unwind_frame *frame, uintptr_t *pointer) {
    struct builtins *builtins = &merge->merger->builtins;
    uint32_t generation = merge->walks->generation;
    // Whoever asks Node.js for a perf map or a jitdump gets its names for all generated code.
    if (jit_has_files(merge->walks->jit)) {
        builtins_place(builtins, merge->detection, generation, frame);
        *pointer = address_range_holds(merge->detection->module, frame->address) ? *pointer : 0;
    } else if (!frame->module && add_frames(merge, frame->address)) {
        return true;
    }
    // An interrupted builtin may be working in the frame of the function that called it.
    if (frame->is_return_address && *pointer && add_frames(merge, *pointer))
        return true;
    builtins_place(builtins, merge->detection, generation, frame);
    return !frame->module && *pointer && add_frames(merge, *pointer);
}

static void merge_frames(struct merge *merge, const struct walk_result *walk) {
    const struct unwind_frame *end = walk->frames + walk->count;
    bool owes_guess = false; // which only a native frame can show
    for (const struct unwind_frame *frame = walk->frames; frame < end; frame++) {
        struct unwind_frame native = *frame;
        if (!frame->stack_pointer) { // a label
            *merge->end++ = native;
            continue;
        }
        owes_guess |= frame->trust == LOG_TRUST_SCAN;
        uintptr_t pointer = frame_pointer_of(frame, end);
        if (replace(merge, &native, &pointer))
            continue;
        native.trust = owes_guess ? LOG_TRUST_SCAN : native.trust;
        owes_guess = false;
        *merge->end++ = native;
        if (pointer)
            add_frames(merge, pointer);
    }
}

// Code that has no module stays, since it may be a function that could not be named.
static size_t drop_native_frames(struct unwind_frame *frames, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!frames[i].stack_pointer || !frames[i].module)
            frames[kept++] = frames[i];
    return kept;
}

void node_merge(struct node_merger *merger, struct detection *detection, struct walks *walks,
                struct label_namer namer, const struct capture *capture, struct walk_result *walk) {
    uint64_t wanted = walks->stream->settings->stacks;
    if (detection->verdict == RUNTIME_UNREADABLE && walks->has_met_generated_code &&
        (wanted & STACKS_LABELS))
        detection_explain(detection);
    if (detection->verdict != RUNTIME_READABLE)
        return;
    node_walk_again(&merger->rewalked, walks, walk);
    static const struct runtime_frames none;
    const struct runtime_frames *found = capture_runtime_frames(capture);
    struct merge merge = {merger, detection, walks, namer, found ? found : &none, 0, NULL, 0};
    // A merge that runs out of room is done again with more.
    for (size_t count = 2 * walk->count + SPARE_FRAMES; merge.spare == 0;
         count = 2 * merger->room.capacity) {
        if (!make_room(merger, count))
            return;
        merge.end = merger->room.frames;
        merge.spare = MIN(merger->room.capacity, LOG_MAX_STACK_DEPTH) - walk->count;
        make_index(&merge);
        merge_frames(&merge, walk);
    }
    walk->frames = merger->room.frames;
    walk->count = (size_t)(merge.end - merger->room.frames);
    if (!(wanted & STACKS_NATIVE))
        walk->count = drop_native_frames(merger->room.frames, walk->count);
}
