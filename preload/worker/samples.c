#include "worker/samples.h"

#include <stdlib.h>
#include <sys/param.h>

#include "channel/memcheck.h"
#include "unwind/code_memo.h"
#include "worker/context.h"
#include "worker/generated_code.h"
#include "worker/label_merge.h"
#include "worker/log_writer.h"
#include "worker/modules.h"
#include "worker/stack_table.h"

enum { FIRST_FRAME_CAPACITY = 1024 };

_Static_assert((int)METHOD_CFI == UNWIND_CFI && (int)METHOD_FRAME_POINTER == UNWIND_FRAME_POINTER &&
                   (int)METHOD_SCAN == UNWIND_SCAN,
               "the setting goes to the unwinder as it is");

static struct unwind_frame *frames;
static size_t frame_capacity;
static struct code_memo memo;

static const struct unwind_module *find_module(void *generation, uintptr_t address) {
    const struct unwind_module *module = modules_find(address, *(const uint32_t *)generation);
    return module ? module : jit_find_module(generated_code(), address);
}

static bool is_generated(void *unused, uintptr_t address) {
    (void)unused;
    return jit_has_name(generated_code(), address);
}

static bool grow_frames(void) {
    size_t capacity = frame_capacity ? 4 * frame_capacity : FIRST_FRAME_CAPACITY;
    void *grown =
        capacity <= LOG_MAX_STACK_DEPTH ? realloc(frames, capacity * sizeof *frames) : NULL;
    if (!grown)
        return false;
    frames = grown;
    frame_capacity = capacity;
    return true;
}

static void widen_guess(struct slot *slot, const struct capture *capture) {
    const struct capture_segment *last = &capture->segments[capture->segment_count - 1];
    if (last->end == SEGMENT_AT_GUESS && last->bytes >= atomic_load(&slot->guessed_stack_bytes))
        atomic_store(&slot->guessed_stack_bytes, last->bytes * 2);
}

// Another core wrote the copy. The walk would wait for each line in turn; this asks for them all.
static void prefetch(const uint8_t *bytes, size_t size) {
    enum { LINE_BYTES = 64, MOST_BYTES = 16 * 1024 };
    for (size_t at = 0; at < size && at < MOST_BYTES; at += LINE_BYTES)
        __builtin_prefetch(bytes + at);
}

// The first segment's bytes, which the other's follow.
static const uint8_t *receive_stack(const struct slot *slot, const struct capture *capture) {
    const uint8_t *bytes = capture->bytes + capture_label_bytes(capture->labels);
    if (capture->is_mirrored)
        return mirror_unpack(atomic_load(&slot->mirror), capture->same_blocks, bytes,
                             capture->segments[0].bytes);
    prefetch(bytes, capture->segments[0].bytes);
    return bytes;
}

void samples_discard(const struct slot *slot, const struct capture *capture) {
    if (capture->is_mirrored)
        receive_stack(slot, capture);
}

// Fills `frames`.
static enum log_walk_end walk(struct slot *slot, const struct capture *capture,
                              uint32_t known_registers, size_t *count) {
    uint32_t generation = capture->module_generation;
    struct unwind_space space = {find_module, &generation,
                                 read_memory, (unsigned)shared->settings.unwind_methods,
                                 &memo,       is_generated};
    struct unwind_start start = {.registers = capture->registers,
                                 .known_registers = known_registers,
                                 .segment_count = capture->segment_count};
    const uint8_t *bytes = receive_stack(slot, capture);
    for (size_t i = 0; i < capture->segment_count; i++) {
        const struct capture_segment *segment = &capture->segments[i];
        start.segments[i] = (struct unwind_segment){segment->address, bytes, segment->bytes,
                                                    segment->end != SEGMENT_WHOLE};
        memcheck_accept(bytes, segment->bytes); // a stack has holes that nobody wrote
        bytes += segment->bytes;
    }
    memcheck_accept(capture->registers, sizeof capture->registers);

    enum log_walk_end end = LOG_WALK_TOO_DEEP;
    if (frames)
        end = unwind_walk(&space, &start, frames, frame_capacity, count);
    while (end == LOG_WALK_TOO_DEEP && grow_frames())
        end = unwind_walk(&space, &start, frames, frame_capacity, count);
    if (end == LOG_WALK_STACK_LIMIT)
        widen_guess(slot, capture);
    return end;
}

static bool is_own(const struct unwind_frame *frame) {
    return frame->module && shared->process.library_code - frame->module->start <
                                frame->module->end - frame->module->start;
}

struct logged_stack samples_unwind(struct slot *slot, const struct capture *capture,
                                   uint32_t known_registers, enum own_frames own) {
    size_t count = 0, first = 0;
    enum log_walk_end end =
        capture->segment_count ? walk(slot, capture, known_registers, &count) : LOG_WALK_WHOLE;
    while (own == OWN_FRAMES_DROPPED && first < count && is_own(&frames[first]))
        first++;
    const struct unwind_frame *leaf = count ? frames + first : NULL;
    uint32_t id = capture_label_bytes(capture->labels)
                      ? label_merge(slot, capture, leaf, count - first)
                      : stack_table_intern(leaf, count - first);
    return (struct logged_stack){id, end, capture->heartbeat_ns};
}

void samples_log(uint32_t thread, uint64_t monotonic_ns, struct logged_stack stack,
                 uint64_t weight_ns, enum log_state state, enum log_clock clock) {
    record_begin(LOG_RECORD_SAMPLE);
    record_number(thread);
    record_sample_time(since_run_start(monotonic_ns));
    record_number(stack.id);
    record_number(weight_ns);
    record_number(state);
    record_number(clock);
    record_number(stack.end);
    uint64_t stall_start_ns = MAX(stack.heartbeat_ns, shared->recording.start_ns);
    if (stack.heartbeat_ns && stall_start_ns < monotonic_ns)
        record_number(monotonic_ns - stall_start_ns);
    record_end();
}
