#include "recorder/heap/kept_stacks.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

enum { MOST_INDEX_ENTRIES = 1 << 28, SIZE_OF_AN_IMAGE = 256 };

struct kept_frame {
    struct code_place code;
    struct label_name *label; // or NULL; it lies behind the frame, with its text
    uint32_t site;            // of a label: the frame that pushed it, or 0
    uint32_t log_id;
    bool is_marked;
};

struct kept_stack {
    uint64_t hash;
    uint32_t log_id, depth;
    uint8_t end; // enum log_walk_end
    bool is_marked, has_key;
    uint8_t frames[]; // their numbers as varints, leaf first
};

// A frame in this module is a label, and its address is its number.
static const struct unwind_module kept_module;

void kept_stacks_init(struct kept_stacks *kept, struct stacks *stacks) {
    kept->stacks = stacks;
    kept->frame_index.most_entries = kept->stack_index.most_entries = kept->key_index.most_entries =
        MOST_INDEX_ENTRIES;
}

static uint64_t hash_of(const struct kept_frame *frame) {
    if (frame->label)
        return label_name_hash(frame->label);
    return hash_number(hash_number(0, (uintptr_t)frame->code.image), frame->code.address);
}

static uint32_t detail_of(const struct kept_frame *frame) {
    return frame->label ? frame->site << 1 | 1
                        : ((uint32_t)frame->code.trust << 1 | frame->code.is_return_address) << 1;
}

static uint32_t keep_frame(struct kept_stacks *kept, const struct kept_frame *wanted) {
    uint64_t hash = hash_of(wanted);
    uint32_t number = intern_find(&kept->frame_index, hash, detail_of(wanted));
    const struct label_name *label = wanted->label;
    size_t text_bytes = label ? label->name_bytes + label->file_bytes : 0;
    if (number || !(number = rows_add(&kept->frames,
                                      sizeof *wanted + (label ? sizeof *label : 0) + text_bytes)))
        return number;
    struct kept_frame *frame = kept->frames.items[number];
    *frame = *wanted;
    if (label) {
        frame->label = (struct label_name *)(frame + 1);
        *frame->label = *label;
        frame->label->text = memcpy(frame->label + 1, label->text, text_bytes);
    } else if (frame->code.image) {
        kept->image_count += frame->code.image->mapping_count == 1;
        images_retain(frame->code.image);
    }
    intern_add(&kept->frame_index, hash, detail_of(wanted), number);
    return number;
}

static uint32_t keep_code(struct kept_stacks *kept, const struct unwind_frame *frame) {
    if (frame->module == &kept_module)
        return (uint32_t)frame->address;
    return keep_frame(kept, &(struct kept_frame){
                                .code = stack_table_place_of(kept->stacks->walks.modules, frame)});
}

// Most frames were met a moment ago, and this spares them the search for their image and their row.
static uint32_t recall_code(struct kept_stacks *kept, const struct unwind_frame *frame) {
    if (frame->module == &kept_module || frame->trust != LOG_TRUST_CFI || !frame->is_return_address)
        return keep_code(kept, frame);
    struct recent_frame *recent = &kept->recent[hash_number(0, frame->address) % RECENT_FRAMES];
    if (!recent->number || recent->address != frame->address || recent->module != frame->module)
        *recent = (struct recent_frame){frame->address, frame->module, keep_code(kept, frame)};
    return recent->number;
}

void kept_stacks_forget_modules(struct kept_stacks *kept) {
    if (kept->frames.count > 0)
        memset(kept->recent, 0, sizeof kept->recent);
}

static struct unwind_frame keep_label(void *kept, const struct label_name *name,
                                      const struct unwind_frame *site) {
    struct label_name copy = *name;
    struct kept_frame label = {.label = &copy, .site = site ? keep_code(kept, site) : 0};
    return (struct unwind_frame){.address = keep_frame(kept, &label), .module = &kept_module};
}

// The walk may lie in the scratch, further in than its start.
static uint32_t keep_stack(struct kept_stacks *kept, struct walk_result walk) {
    if (!frame_room_fit(&kept->scratch, walk.count))
        return 0;
    uint64_t hash = walk.end;
    size_t bytes = 0;
    for (size_t i = 0; i < walk.count; i++) {
        uint32_t frame = recall_code(kept, &walk.frames[i]);
        uint8_t varint[LOG_MAX_VARINT_BYTES];
        if (frame == 0)
            return 0;
        kept->scratch.frames[i].address = frame;
        hash = hash_number(hash_number(hash, frame), 0);
        bytes += (size_t)(log_put_varint(varint, frame) - varint);
    }
    uint32_t number = intern_find(&kept->stack_index, hash, (uint32_t)walk.count);
    if (number || !(number = rows_add(&kept->list, sizeof(struct kept_stack) + bytes)))
        return number;
    struct kept_stack *stack = kept->list.items[number];
    *stack =
        (struct kept_stack){.hash = hash, .depth = (uint32_t)walk.count, .end = (uint8_t)walk.end};
    uint8_t *at = stack->frames;
    for (size_t i = 0; i < walk.count; i++)
        at = log_put_varint(at, kept->scratch.frames[i].address);
    intern_add(&kept->stack_index, hash, stack->depth, number);
    return number;
}

static uint32_t keep_addresses(struct kept_stacks *kept, const struct calling_event *event,
                               const uintptr_t *addresses, struct thread_facts *thread) {
    struct modules *modules = kept->stacks->walks.modules;
    const struct caller *caller = &event->caller;
    if (!frame_room_fit(&kept->scratch, caller->address_count))
        return 0;
    modules_note_capture_time(modules, event->head.monotonic_ns);
    const struct unwind_module *module = NULL;
    const uintptr_t *stack_pointers = addresses + caller->address_count;
    for (size_t i = 0; i < caller->address_count; i++) {
        if (!module || addresses[i] - 1 - module->start >= module->end - module->start)
            module = modules_find(modules, addresses[i] - 1, caller->module_generation);
        kept->scratch.frames[i] =
            (struct unwind_frame){.address = addresses[i],
                                  .stack_pointer = caller->has_runtime ? stack_pointers[i] : 0,
                                  .module = module,
                                  .trust = LOG_TRUST_CFI,
                                  .is_return_address = true};
    }
    struct walk_result walk = {kept->scratch.frames, caller->address_count, LOG_WALK_WHOLE};
    stacks_drop_own_frames(kept->stacks, &walk);
    if (caller->has_runtime && thread) {
        const void *frames = (const char *)addresses + caller_address_bytes(caller);
        runtime_merge(
            &kept->stacks->runtime_merger, &kept->stacks->detection,
            (struct label_namer){kept, keep_label}, thread,
            (struct runtime_sighting){caller->runtime_depth ? frames : NULL, *stack_pointers, 0},
            &walk);
    }
    return keep_stack(kept, walk);
}

uint32_t kept_stacks_find(struct kept_stacks *kept, const struct calling_event *event, size_t bytes,
                          struct thread_facts *thread, size_t *depth) {
    const struct capture *capture = event_capture(&event->head);
    *depth = 0;
    if (capture && thread) {
        struct walk_result walk =
            stacks_unwind(kept->stacks, thread, capture, event->head.monotonic_ns,
                          OWN_FRAMES_DROPPED, (struct label_namer){kept, keep_label});
        *depth = walk.count;
        return keep_stack(kept, walk);
    }
    uint32_t known = event->caller.key ? intern_find(&kept->key_index, event->caller.key, 0) : 0;
    // A runtime's frames are also sent again for the thread's name that comes with them.
    if (event->caller.address_count == 0 || (known && !event->caller.has_runtime))
        return known;
    *depth = (size_t)event->caller.address_count + event->caller.runtime_depth;
    uint32_t number =
        keep_addresses(kept, event, (const uintptr_t *)((uintptr_t)event + bytes), thread);
    if (number && !known) {
        ((struct kept_stack *)kept->list.items[number])->has_key = true;
        intern_add(&kept->key_index, event->caller.key, 0, number);
    }
    return number;
}

static struct kept_frame *next_frame(const struct kept_stacks *kept, const uint8_t **at) {
    uint64_t number;
    log_get_varint(at, *at + LOG_MAX_VARINT_BYTES, &number);
    return kept->frames.items[number];
}

static uint32_t log_code(struct kept_stacks *kept, struct kept_frame *frame) {
    if (!frame->log_id)
        frame->log_id = stack_table_code(&kept->stacks->table, frame->code);
    return frame->log_id;
}

static uint32_t log_frame(struct kept_stacks *kept, struct kept_frame *frame) {
    if (frame->label && !frame->log_id)
        frame->log_id =
            stack_table_label(&kept->stacks->table, frame->label,
                              frame->site ? log_code(kept, kept->frames.items[frame->site]) : 0);
    return log_code(kept, frame);
}

struct logged_stack kept_stacks_log(struct kept_stacks *kept, uint32_t number) {
    struct kept_stack *stack = number ? kept->list.items[number] : NULL;
    if (!stack || !frame_room_fit(&kept->scratch, stack->depth))
        return (struct logged_stack){.end = LOG_WALK_NO_ROOM};
    if (!stack->log_id) {
        const uint8_t *at = stack->frames;
        for (size_t i = 0; i < stack->depth; i++)
            kept->scratch.frames[i] = stack_table_defined(log_frame(kept, next_frame(kept, &at)));
        stack->log_id =
            stack_table_intern(&kept->stacks->table, kept->scratch.frames, stack->depth);
    }
    return (struct logged_stack){.id = stack->log_id, .end = stack->end};
}

void kept_stacks_begin_stream(struct kept_stacks *kept) {
    FOR_EACH_ROW(number, &kept->frames)
        ((struct kept_frame *)kept->frames.items[number])->log_id = 0;
    FOR_EACH_ROW(number, &kept->list)
        ((struct kept_stack *)kept->list.items[number])->log_id = 0;
}

void kept_stacks_forget_keys(struct kept_stacks *kept) {
    intern_clear(&kept->key_index);
    FOR_EACH_ROW(number, &kept->list)
        ((struct kept_stack *)kept->list.items[number])->has_key = false;
}

void kept_stacks_mark(struct kept_stacks *kept, uint32_t number) {
    if (number)
        ((struct kept_stack *)kept->list.items[number])->is_marked = true;
}

static void sweep_stack(struct kept_stacks *kept, uint32_t number) {
    struct kept_stack *stack = kept->list.items[number];
    if (!stack->is_marked && !stack->has_key) {
        rows_remove(&kept->list, number);
        return;
    }
    stack->is_marked = false;
    intern_add(&kept->stack_index, stack->hash, stack->depth, number);
    const uint8_t *at = stack->frames;
    for (size_t i = 0; i < stack->depth; i++) {
        struct kept_frame *frame = next_frame(kept, &at);
        frame->is_marked = true;
        if (frame->site)
            ((struct kept_frame *)kept->frames.items[frame->site])->is_marked = true;
    }
}

static void sweep_frame(struct kept_stacks *kept, uint32_t number) {
    struct kept_frame *frame = kept->frames.items[number];
    if (frame->is_marked) {
        frame->is_marked = false;
        intern_add(&kept->frame_index, hash_of(frame), detail_of(frame), number);
        return;
    }
    if (frame->code.image)
        images_release(frame->code.image);
    rows_remove(&kept->frames, number);
}

void kept_stacks_sweep(struct kept_stacks *kept) {
    kept_stacks_forget_modules(kept);
    intern_clear(&kept->stack_index);
    intern_clear(&kept->frame_index);
    FOR_EACH_ROW(number, &kept->list)
        sweep_stack(kept, number);
    FOR_EACH_ROW(number, &kept->frames)
        sweep_frame(kept, number);
    kept->image_count = 0;
}

size_t kept_stacks_size(const struct kept_stacks *kept) {
    return kept->list.count + kept->frames.count + (size_t)kept->image_count * SIZE_OF_AN_IMAGE;
}

void kept_stacks_clear(struct kept_stacks *kept) {
    intern_clear(&kept->key_index);
    rows_clear(&kept->list);
    kept_stacks_sweep(kept);
    rows_clear(&kept->frames);
    free(kept->scratch.frames);
    kept->scratch = (struct frame_room){0};
}
