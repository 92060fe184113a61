#include "recorder/stacks/runtime_merge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/hash.h"

// All goes from the leaf outwards. Labels are among the frames, and have no stack pointer.
struct merge {
    struct runtime_merger *merger;
    const struct detection *detection;
    struct label_namer namer;
    struct stack_range thread_stack;
    const struct unwind_frame *frames;
    size_t count;
    size_t taken;       // frames that are in the result
    size_t next_search; // for a call of the evaluator
    struct unwind_frame *end;
};

// `count` when there is none.
static size_t caller_of(const struct merge *merge, size_t index) {
    do
        index++;
    while (index < merge->count && !merge->frames[index].stack_pointer);
    return index;
}

static bool is_in(struct address_range code, const struct unwind_frame *frame) {
    return frame->stack_pointer &&
           address_range_holds(code, frame->address - frame->is_return_address);
}

static bool is_evaluator(const struct merge *merge, size_t index) {
    const struct unwind_frame *frame = &merge->frames[index];
    if (!is_in(merge->detection->module, frame))
        return false;
    bool is_proper = is_in(merge->detection->facts.evaluator, frame);
    size_t caller = caller_of(merge, index);
    if (caller == merge->count || merge->frames[caller].trust != LOG_TRUST_CFI)
        return is_proper;
    uintptr_t call = merge->frames[caller].address;
    uintptr_t *known =
        &merge->merger->evaluator_calls[hash_number(0, call) % KNOWN_EVALUATOR_CALLS];
    if (is_proper)
        *known = call;
    return *known == call;
}

static size_t find_evaluator(const struct merge *merge, size_t index) {
    while (index < merge->count && !is_evaluator(merge, index))
        index++;
    return index;
}

static size_t find_holder(const struct merge *merge, uintptr_t anchor) {
    bool is_on_thread_stack = stack_range_holds(merge->thread_stack, anchor);
    for (size_t index = merge->taken, caller; index < merge->count; index = caller) {
        uintptr_t lowest = merge->frames[index].stack_pointer;
        caller = caller_of(merge, index);
        // A step to another stack spans addresses that belong to no frame.
        if (lowest && caller < merge->count && anchor >= lowest &&
            anchor < merge->frames[caller].stack_pointer &&
            stack_range_holds(merge->thread_stack, lowest) == is_on_thread_stack)
            return index;
    }
    return merge->count;
}

static void take_up_to(struct merge *merge, size_t index) {
    for (; merge->taken < index; merge->taken++)
        *merge->end++ = merge->frames[merge->taken];
}

// Takes what stands below the native frame that runs a frame with this anchor. Where that is not
// found, the walk has stopped short of it.
static void take_callees(struct merge *merge, uintptr_t anchor, bool is_whole) {
    size_t index = anchor > ANCHOR_SHARED_CALL ? find_holder(merge, anchor)
                                               : find_evaluator(merge, merge->next_search);
    if (index == merge->count && is_whole && merge->next_search > 0)
        return;
    take_up_to(merge, index);
    merge->next_search = MIN(index + 1, merge->count);
}

// A frame that is the runtime's, and none of its functions.
static void add_note(struct merge *merge, const char *before, const char *middle,
                     const char *after) {
    uint32_t flags = merge->detection->facts.label_flags & ~(uint32_t)LOG_LABEL_OF_RUNTIME;
    char text[64];
    snprintf(text, sizeof text, "%s%s%s", before, middle, after);
    *merge->end++ = merge->namer.frame_of(
        merge->namer.context,
        &(struct label_name){.text = text, .name_bytes = strlen(text), .flags = flags}, NULL);
}

static void add_frame(struct merge *merge, const struct runtime_frame *frame, const char *texts) {
    char text[2 * MOST_RUNTIME_STRING_BYTES];
    memcpy(text, texts + frame->name.at, frame->name.bytes);
    memcpy(text + frame->name.bytes, texts + frame->file.at, frame->file.bytes);
    *merge->end++ = merge->namer.frame_of(
        merge->namer.context,
        &(struct label_name){text, frame->name.bytes, frame->file.bytes, frame->line,
                             merge->detection->facts.label_flags, frame->first_line},
        NULL);
}

// The innermost call has no frame as it begins and ends.
static void skip_empty_call(struct merge *merge, const struct runtime_frames *found) {
    size_t first = find_evaluator(merge, 0), calls = 0;
    for (size_t i = first; i < merge->count; i = find_evaluator(merge, i + 1))
        calls++;
    if (calls == found->count + 1U && !found->is_cut)
        merge->next_search = first + 1;
}

static void add_frames(struct merge *merge, const struct runtime_frames *found, bool is_whole) {
    const struct runtime_facts *facts = &merge->detection->facts;
    if (found->frames->anchor == ANCHOR_OWN_CALL && is_whole)
        skip_empty_call(merge, found);
    for (const struct runtime_frame *frame = found->frames; frame < found->frames + found->count;
         frame++) {
        if (frame == found->frames || frame->anchor == ANCHOR_OWN_CALL ||
            frame->anchor != frame[-1].anchor)
            take_callees(merge, frame->anchor, is_whole);
        add_frame(merge, frame, runtime_frames_text(found));
    }
    if (found->is_cut)
        add_note(merge, "[more ", facts->language, " frames]");
}

static bool has_frame_in(const struct walk_result *walk, struct address_range code) {
    for (size_t i = 0; i < walk->count; i++)
        if (is_in(code, &walk->frames[i]))
            return true;
    return false;
}

static bool make_room(struct runtime_merger *merger, size_t count) {
    return count <= LOG_MAX_STACK_DEPTH && frame_room_fit(&merger->room, count);
}

static void note_thread_name(struct thread_facts *thread, const struct runtime_frames *found) {
    const char *name = runtime_frames_text(found) + found->thread_name.at;
    size_t bytes = MIN(found->thread_name.bytes, sizeof thread->runtime_name - 1);
    while (bytes > 0 && bytes < found->thread_name.bytes && (name[bytes] & 0xc0) == 0x80)
        bytes--;
    struct shown_name shown = {""};
    memcpy(shown.text, name, bytes);
    if (shown.text[0])
        thread->runtime_name = shown;
}

void runtime_merge(struct runtime_merger *merger, struct detection *detection,
                   struct label_namer namer, struct thread_facts *thread,
                   struct runtime_sighting sighting, struct walk_result *walk) {
    enum { MOST_NOTES = 2 };
    const struct runtime_facts *facts = &detection->facts;
    if (detection->verdict == RUNTIME_UNREADABLE && has_frame_in(walk, facts->evaluator))
        detection_explain(detection);
    const struct runtime_frames *found = sighting.frames;
    bool is_whole = walk->end == LOG_WALK_WHOLE && sighting.stack_address != 0;
    // A thread that ended within the runtime leaves its frames to the next one with its handle.
    if (found && is_whole && !has_frame_in(walk, detection->module) &&
        stack_range_holds(thread->stack, sighting.stack_address))
        found = NULL;
    if (!found && (detection->verdict != RUNTIME_READABLE || !has_frame_in(walk, facts->evaluator)))
        return;
    if (!make_room(merger, walk->count + (found ? found->count : 0) + MOST_NOTES))
        return;

    struct merge merge = {merger,      detection, namer, thread->stack,      walk->frames,
                          walk->count, 0,         0,     merger->room.frames};
    if (address_range_holds(facts->lock, sighting.awaited_futex))
        add_note(&merge, "", facts->lock_wait_name, "");
    if (found) {
        add_frames(&merge, found, is_whole);
        note_thread_name(thread, found);
    } else {
        take_callees(&merge, ANCHOR_SHARED_CALL, is_whole);
        add_note(&merge, "[", facts->language, " frames not read]");
    }
    take_up_to(&merge, walk->count);
    walk->frames = merger->room.frames;
    walk->count = (size_t)(merge.end - merger->room.frames);
}
