// A capture is a thread's stack before it is unwound: registers, labels and stack bytes.
//
// It is taken in two steps, since room must be found in between: a plan says what to copy, and
// copy_plan_take copies it. The signal handler does that for its own thread, and the recorder for
// one that is blocked. All of it is safe in signal context.
#ifndef COMMON_EVENTS_CAPTURE_H
#define COMMON_EVENTS_CAPTURE_H

#include "common/events/labels.h"
#include "common/events/mirror.h"
#include "common/events/runtime_frames.h"
#include "common/goroutines.h"
#include "registers.h"

// Why a copy ends where it does.
enum segment_end {
    SEGMENT_WHOLE,    // at the top of the stack, or of readable memory
    SEGMENT_AT_LIMIT, // at PROFILE_STACK_LIMIT
    SEGMENT_AT_GUESS, // at the guessed size of a stack whose bounds are unknown
    SEGMENT_AT_SEAM,  // with a perf event's copy, since the rest no longer fitted it
};

struct capture_segment {
    uintptr_t address;
    uint32_t bytes;
    uint32_t end; // enum segment_end
};

// The stack in use and, when that is an alternate signal stack, the one that was interrupted.
// In Go the thread's other stack follows; see goroutine_copy.h.
enum { CAPTURE_MAX_SEGMENTS = 3 };

#define ALL_REGISTERS (UINT32_MAX >> (32 - ARCH_REGISTER_COUNT))

struct capture {
    uint64_t heartbeat_ns; // the thread's last, or 0
    uint64_t same_blocks;
    uint32_t module_generation;
    uint32_t known_registers; // a bit for each that holds a value
    uint32_t runtime_bytes;   // of its struct runtime_frames, or 0
    uint8_t segment_count;    // 0 when only labels are wanted
    bool is_mirrored;         // its one segment is packed, and lacks `same_blocks`; see mirror.h
    bool has_guessed_registers;
    bool has_goroutine;
    struct label_extent labels[LABEL_OWNER_COUNT];
    uintptr_t awaited_futex; // by a blocked thread, or 0
    uintptr_t registers[ARCH_REGISTER_COUNT];
    struct capture_segment segments[CAPTURE_MAX_SEGMENTS];
    _Alignas(
        8) uint8_t bytes[]; // each stack of labels, a runtime's frames, a goroutine, each segment
};

static inline size_t capture_label_bytes(const struct label_extent labels[LABEL_OWNER_COUNT]) {
    return (size_t)labels[LABELS_OF_PROGRAM].bytes + labels[LABELS_OF_RUNTIME].bytes;
}

// NULL when it has none.
static inline const struct runtime_frames *capture_runtime_frames(const struct capture *capture) {
    return capture->runtime_bytes
               ? (const void *)(capture->bytes + capture_label_bytes(capture->labels))
               : NULL;
}

// NULL when it has none.
static inline const struct goroutine_place *capture_goroutine(const struct capture *capture) {
    return capture->has_goroutine
               ? (const void *)(capture->bytes + capture_label_bytes(capture->labels) +
                                capture->runtime_bytes)
               : NULL;
}

// Where a thread's own stack lies. Both bounds are 0 when that is unknown.
struct stack_range {
    uintptr_t lowest, top;
};

static inline bool stack_range_holds(struct stack_range stack, uintptr_t address) {
    return address >= stack.lowest && address < stack.top;
}

// How the g of Go's runtime begins in every version. An m begins with its system stack's g.
struct go_g {
    struct stack_range stack;
    uintptr_t guards[2], panic, defer, m, stack_pointer, program_counter;
};

struct copy_plan {
    struct memory_reader memory;
    struct stack_range stack;
    size_t limit_bytes; // on all segments together

    const struct thread_labels *label_source;
    struct label_extent labels[LABEL_OWNER_COUNT];
    const struct runtime_frames *runtime_frames;
    struct capture_segment segments[CAPTURE_MAX_SEGMENTS];
    uint8_t segment_count;
    bool has_goroutine; // and so the next two
    struct goroutine_place goroutine;
    uintptr_t movable_goroutine; // whose stack is the last segment, or 0
    struct mirror *mirror;       // NULL unless it is used
    uint64_t same_blocks;
    size_t total_bytes; // that the capture needs behind its struct
};

// Begins a plan that copies nothing.
void copy_plan_init(struct copy_plan *plan, struct memory_reader memory, struct stack_range stack,
                    size_t limit_bytes);

// Adds a stack from the red zone below `stack_pointer` up to `top`.
void copy_plan_add_range(struct copy_plan *plan, uintptr_t stack_pointer, uintptr_t top);

// The same for the thread's own stack or, where the pointer lies outside it, for `guessed_bytes`.
void copy_plan_add_stack(struct copy_plan *plan, uintptr_t stack_pointer, size_t guessed_bytes);

// Adds the labels that are in force, last of all. They are read directly, and `labels` may be NULL.
void copy_plan_add_labels(struct copy_plan *plan, const struct thread_labels *labels,
                          uintptr_t stack_pointer);

// Adds these after the stacks. They may be NULL, and must last until the plan is taken.
void copy_plan_add_runtime_frames(struct copy_plan *plan, const struct runtime_frames *frames);

// Leaves out what the mirror holds already. The plan has one segment, which is read directly.
void copy_plan_use_mirror(struct copy_plan *plan, struct mirror *mirror);

// Fills in the capture's labels and segments, which may come out shorter than planned.
void copy_plan_take(const struct copy_plan *plan, struct capture *capture);

#endif
