#include "recorder/stacks/walks.h"

#include <stdlib.h>
#include <string.h>

#include "common/memcheck.h"
#include "unwind/go_join.h"

enum {
    FIRST_FRAME_CAPACITY = 1024,

    // Stopping a walk early costs as much as this many frames.
    LEAST_REUSED_FRAMES = 24,
};

_Static_assert((int)METHOD_CFI == UNWIND_CFI && (int)METHOD_FRAME_POINTER == UNWIND_FRAME_POINTER &&
                   (int)METHOD_SCAN == UNWIND_SCAN,
               "the setting goes to the unwinder as it is");

static const struct unwind_module *find_module(void *context, uintptr_t address) {
    struct walks *walks = context;
    const struct unwind_module *module =
        java_has_code(&walks->java, address)
            ? NULL
            : modules_find(walks->modules, address, walks->generation);
    walks->has_met_generated_code |= !module;
    if (module)
        return module;
    java_suspect(&walks->java);
    return java_has_code(&walks->java, address) ? NULL : jit_find_module(walks->jit, address);
}

static bool is_generated(void *context, uintptr_t address) {
    struct walks *walks = context;
    return java_has_code(&walks->java, address) || jit_has_name(walks->jit, address);
}

static bool step_generated(void *context, size_t index, struct frame_state *state,
                           enum log_trust *trust) {
    struct java *java = &((struct walks *)context)->java;
    return java_has_code(java, state_pc(state)) && java_step(java, index, state, trust);
}

static bool grow_frames(struct walks *walks) {
    size_t capacity = walks->frame_capacity ? 4 * walks->frame_capacity : FIRST_FRAME_CAPACITY;
    void *grown = capacity <= LOG_MAX_STACK_DEPTH
                      ? realloc(walks->frames, capacity * sizeof *walks->frames)
                      : NULL;
    if (!grown)
        return false;
    walks->frames = grown;
    walks->frame_capacity = capacity;
    return true;
}

bool frame_room_fit(struct frame_room *room, size_t count) {
    if (count <= room->capacity)
        return true;
    void *grown = reallocarray(room->frames, 2 * count, sizeof *room->frames);
    if (grown)
        *room = (struct frame_room){grown, 2 * count};
    return grown != NULL;
}

static void widen_guess(struct thread_facts *thread, const struct capture *capture) {
    const struct capture_segment *top = &capture->segments[capture->segment_count - 1];
    if (capture->segments->end == SEGMENT_AT_GUESS) // a system stack of Go's comes first
        top = capture->segments;
    if (top->end == SEGMENT_AT_GUESS && top->bytes >= atomic_load(&thread->guessed_stack_bytes))
        atomic_store(&thread->guessed_stack_bytes, top->bytes * 2);
}

// The first segment's bytes, which the other's follow.
static const uint8_t *receive_stack(const struct thread_facts *thread,
                                    const struct capture *capture) {
    const uint8_t *bytes =
        capture->bytes + capture_label_bytes(capture->labels) + capture->runtime_bytes;
    bytes += goroutine_bytes(capture_goroutine(capture));
    if (capture->is_mirrored)
        return mirror_unpack(atomic_load(&thread->mirror), capture->same_blocks, bytes,
                             capture->segments[0].bytes);
    return bytes;
}

void walks_discard(const struct thread_facts *thread, const struct capture *capture) {
    if (capture->is_mirrored)
        receive_stack(thread, capture);
}

// Where the top of the stack is as it was, so are the frames in it. This walks only as far as the
// innermost of those. Returns the number of frames, or 0 when the walk does not arrive there.
static size_t walk_to_known_frame(struct walks *walks, const struct unwind_space *space,
                                  struct unwind_start start, uint64_t same_blocks) {
    struct unwind_frame *frames = walks->frames, *fresh = walks->fresh;
    struct unwind_segment *stack = start.segments;
    uintptr_t same_from = stack->address + stack->size;
    for (; same_blocks & 1; same_blocks >>= 1)
        same_from -= MIRROR_BLOCK_BYTES;
    size_t join = 1, count;
    while (join < walks->last.count &&
           (frames[join].stack_pointer < same_from || !frames[join].is_return_address))
        join++;
    if (join + LEAST_REUSED_FRAMES > walks->last.count ||
        frames[join].stack_pointer - stack->address > stack->size)
        return 0;

    stack->size = frames[join].stack_pointer - stack->address;
    stack->is_cut = true;
    if (unwind_walk(space, &start, fresh, MOST_FRESH_FRAMES, &count) != LOG_WALK_STACK_LIMIT ||
        count < 2 || fresh[count - 1].address != frames[join].address ||
        fresh[count - 1].stack_pointer != frames[join].stack_pointer ||
        count + walks->last.count - join > walks->frame_capacity)
        return 0;
    for (size_t i = 1; i < count; i++)
        if (fresh[i].trust != LOG_TRUST_CFI) // a guess may depend on what was cut off
            return 0;
    memmove(frames + count, frames + join + 1, (walks->last.count - join - 1) * sizeof *frames);
    memcpy(frames, fresh, count * sizeof *frames);
    return count + walks->last.count - join - 1;
}

static struct walk_result walk_once(struct walks *walks, const struct unwind_space *space,
                                    const struct unwind_start *start) {
    struct walk_result walk = {.frames = walks->frames};
    walk.end = unwind_walk(space, start, walks->frames, walks->frame_capacity, &walk.count);
    const struct goroutine_place *place = start->goroutine;
    if (walk.end == LOG_WALK_WHOLE || !place || place->later_read == LATER_READ_NEVER ||
        (!walks->join_room && !(walks->join_room = calloc(1, sizeof *walks->join_room))))
        return walk;
    walks->join_room->later =
        place->later_read == LATER_READ_ALLOWED ? space->memory : (struct memory_reader){0};
    walks->join_room->limit_bytes = (size_t)walks->stream->settings->stack_limit_bytes;
    walk.end = go_join(space, start, walks->join_room, walk.end, walks->frames,
                       walks->frame_capacity, &walk.count);
    return walk;
}

static struct walk_result walk_all(struct walks *walks, struct thread_facts *thread,
                                   const struct unwind_space *space,
                                   const struct unwind_start *start) {
    struct walk_result walk = {.end = LOG_WALK_TOO_DEEP};
    if (walks->join_room)
        walks->join_room->read_bytes = 0;
    if (walks->frames)
        walk = walk_once(walks, space, start);
    while (walk.end == LOG_WALK_TOO_DEEP && grow_frames(walks))
        walk = walk_once(walks, space, start);
    thread->joined_bytes = walks->join_room ? (uint32_t)walks->join_room->read_bytes : 0;
    thread->joins += thread->joined_bytes > 0 || walk.end == LOG_WALK_STACK_MOVED;
    return walk;
}

struct unwind_space walks_space(struct walks *walks, uint32_t generation) {
    walks->generation = generation;
    return (struct unwind_space){find_module,
                                 walks,
                                 walks->stream->target->memory,
                                 (unsigned)walks->stream->settings->unwind_methods,
                                 &walks->memo,
                                 is_generated,
                                 NULL};
}

struct walk_result walks_unwind(struct walks *walks, struct thread_facts *thread,
                                const struct capture *capture) {
    uint32_t generation = capture->module_generation;
    struct unwind_space space = walks_space(walks, generation);
    space.step_generated = step_generated;
    struct unwind_start start = {.registers = capture->registers,
                                 .known_registers = capture->known_registers,
                                 .segment_count = capture->segment_count,
                                 .goroutine = capture_goroutine(capture)};
    const uint8_t *bytes = receive_stack(thread, capture);
    for (size_t i = 0; i < capture->segment_count; i++) {
        const struct capture_segment *segment = &capture->segments[i];
        start.segments[i] = (struct unwind_segment){segment->address, bytes, segment->bytes,
                                                    segment->end != SEGMENT_WHOLE};
        memcheck_accept(bytes, segment->bytes); // a stack has holes that nobody wrote
        bytes += segment->bytes;
    }
    memcheck_accept(capture->registers, sizeof capture->registers);
    walks->space = space;
    walks->start = start;
    if (capture->segment_count == 0)
        return (struct walk_result){NULL, 0, LOG_WALK_WHOLE};

    walks->has_met_generated_code = false;
    struct walk_result walk = {walks->frames, 0, LOG_WALK_WHOLE};
    bool is_comparable = capture->is_mirrored && capture->segments[0].end == SEGMENT_WHOLE;
    if (is_comparable && walks->last.thread == thread && walks->last.generation == generation)
        walk.count = walk_to_known_frame(walks, &space, start, capture->same_blocks);
    if (walk.count == 0)
        walk = walk_all(walks, thread, &space, &start);
    if (walk.count > 0 && capture->has_guessed_registers)
        walks->frames->trust = LOG_TRUST_SCAN;
    if (walk.end == LOG_WALK_STACK_LIMIT)
        widen_guess(thread, capture);
    if (walk.end == LOG_WALK_STACK_LIMIT && capture->segments->end == SEGMENT_AT_SEAM)
        walk.end = LOG_WALK_STACK_MOVED;
    walks->last.thread =
        is_comparable && walk.end == LOG_WALK_WHOLE && !walks->has_met_generated_code ? thread
                                                                                      : NULL;
    walks->last.generation = generation;
    walks->last.count = walk.count;
    return walk;
}

struct kernel_entry walks_kernel_entry(struct walks *walks, bool may_be_fault) {
    size_t count = walks->start.segment_count > 0 ? walks->last.count : 0;
    return unwind_kernel_entry(&(struct kernel_entry_query){
        &walks->space, &walks->start, walks->frames, count, may_be_fault,
        walks->stream->target->program->profiler_code, &walks->kernel_memo});
}
