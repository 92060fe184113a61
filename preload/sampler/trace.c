#include "sampler/trace.h"

#include "common/hash.h"
#include "sampler/signal/runtime_copy.h"

// Checks the keys of the outermost `count` frames, from the inside out: only while they hold does
// the next one lie in a frame that is live. Returns how many were left at the first that does not.
static uint32_t count_unsure(const struct stack_trace *trace, uintptr_t top, uint32_t count) {
    for (; count > 0; count--) {
        const struct traced_frame *frame = &trace->frames[count - 1];
        if (arch_plain_return_address(read_own_stack(top - frame->key_depth)) != frame->key)
            break;
    }
    return count;
}

// The fresh frames lie at the far end, the innermost last. Until now, each one's
// `needs_frame_pointer` says that its own rule does, and its `hash` that it hands its own outwards.
static void join(struct stack_trace *trace, uint32_t kept, uint32_t first_fresh) {
    const struct traced_frame *outer = kept ? &trace->frames[kept - 1] : NULL;
    uint64_t hash = outer ? outer->hash : trace->epoch;
    bool is_needed = outer && outer->needs_frame_pointer;
    for (trace->count = kept; first_fresh < MOST_TRACED_FRAMES; first_fresh++) {
        struct traced_frame frame = trace->frames[first_fresh];
        frame.needs_frame_pointer = is_needed =
            frame.needs_frame_pointer || (frame.hash && is_needed);
        frame.hash = hash = hash_number(hash, frame.key);
        trace->frames[trace->count++] = frame;
    }
}

// Labels find their places only in a capture.
static bool needs_capture(void) {
    const struct thread_labels *labels = this_thread.labels;
    const struct settings *settings = &recording.settings;
    if (!(settings->stacks & STACKS_NATIVE) || !(settings->unwind_methods & METHOD_CFI))
        return true;
    return labels && (settings->stacks & STACKS_LABELS) &&
           (atomic_load(&labels->stacks[LABELS_OF_PROGRAM].mark) ||
            atomic_load(&labels->stacks[LABELS_OF_RUNTIME].mark));
}

bool trace_take_native(struct stack_trace *trace, struct rule_walk walk) {
    if (needs_capture())
        return false;
    const uintptr_t top = this_thread.stack.top;
    uint32_t epoch = rule_walk_epoch(&walk);
    union frame_rule rule =
        epoch ? frame_rules_find(&frame_rules, walk.key) : (union frame_rule){0};
    if (rule.word == 0 && is_on_own_stack(walk.stack_pointer))
        rule_walk_wish_for(walk.key); // which no capture has
    if (rule.word == 0 || top - walk.stack_pointer > INT32_MAX)
        return false;
    uint32_t kept = epoch == trace->epoch ? trace->count : 0;
    uint32_t first_fresh = MOST_TRACED_FRAMES;
    trace->epoch = epoch;
    trace->count = 0;
    for (;;) {
        uintptr_t key_place = rule.kind == FRAME_RULE_ROOT ? 0 : rule_walk_step(&walk, rule);
        if (rule.kind == FRAME_RULE_ROOT || (key_place && walk.key == 0)) {
            kept = 0;
            break;
        }
        uint32_t depth = (uint32_t)(top - walk.stack_pointer);
        while (kept > 0 && trace->frames[kept - 1].depth > depth)
            kept--;
        if (!key_place || first_fresh == kept) {
            trace->count = kept;
            return false;
        }
        const struct traced_frame *known = kept > 0 ? &trace->frames[kept - 1] : NULL;
        if (known && known->depth == depth && known->key == walk.key &&
            (!known->needs_frame_pointer || known->frame_pointer == walk.frame_pointer)) {
            uint32_t unsure = count_unsure(trace, top, kept - 1);
            if (unsure == 0)
                break;
            kept = unsure - 1;
        }
        rule = frame_rules_find(&frame_rules, walk.key);
        trace->frames[--first_fresh] = (struct traced_frame){
            walk.key,
            walk.frame_pointer,
            rule.frame_pointer_offset == 0,
            depth,
            (uint32_t)(top - key_place) & INT32_MAX,
            rule.kind == FRAME_RULE_FROM_FRAME_POINTER || rule.kind == FRAME_RULE_REALIGNED};
    }
    join(trace, kept, first_fresh);
    return trace->count > 0;
}

bool trace_take(struct stack_trace *trace, struct rule_walk start) {
    return !runtime_copy_is_wanted() && trace_take_native(trace, start);
}
