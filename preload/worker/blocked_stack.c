#include "worker/blocked_stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "worker/context.h"
#include "worker/samples.h"

static struct capture *capture;
static size_t stack_capacity;

// The file reads "running", or a call's number and arguments followed by sp and pc.
static enum sighting read_registers(pid_t tid, uintptr_t *stack_pointer,
                                    uintptr_t *program_counter) {
    char text[256];
    if (!read_small_file(text, sizeof text, "/proc/self/task/%d/syscall", (int)tid))
        return SIGHTING_HIDDEN;
    char *last = strrchr(text, ' ');
    if (!last)
        return SIGHTING_RUNNING;
    *last = '\0';
    const char *before_last = strrchr(text, ' ');
    *program_counter = strtoul(last + 1, NULL, 16);
    *stack_pointer = before_last ? strtoul(before_last + 1, NULL, 16) : 0;
    return *program_counter ? SIGHTING_BLOCKED : SIGHTING_GONE;
}

static bool make_room(size_t stack_bytes) {
    if (capture && stack_bytes <= stack_capacity)
        return true;
    free(capture);
    stack_capacity = stack_bytes;
    capture = malloc(sizeof *capture + stack_bytes);
    return capture != NULL;
}

static bool copy_stack(const struct slot *slot, uintptr_t stack_pointer) {
    uintptr_t start = stack_pointer - ARCH_RED_ZONE_BYTES, top = atomic_load(&slot->stack_top);
    bool is_known = start >= atomic_load(&slot->stack_lowest) && start < top;
    size_t wanted = is_known ? top - start : atomic_load(&slot->guessed_stack_bytes);
    size_t bytes = MIN(wanted, shared->settings.stack_limit_bytes);
    if (!make_room(bytes))
        return false;
    *capture = (struct capture){.module_generation = atomic_load(&shared->module_generation),
                                .segment_count = 1};
    size_t copied = read_memory(capture->stack, start, bytes);
    enum segment_end end = bytes < wanted ? SEGMENT_AT_LIMIT
                           : is_known     ? SEGMENT_WHOLE
                                          : SEGMENT_AT_GUESS;
    capture->segments[0] =
        (struct capture_segment){start, (uint32_t)copied, copied < bytes ? SEGMENT_WHOLE : end};
    return true;
}

enum sighting blocked_stack_take(struct slot *slot, uint64_t cpu_ns, struct logged_stack *stack) {
    pid_t tid = atomic_load(&slot->tid);
    uintptr_t stack_pointer, program_counter;
    *stack = (struct logged_stack){0, LOG_WALK_NO_REGISTERS};
    enum sighting sighting = read_registers(tid, &stack_pointer, &program_counter);
    if (sighting != SIGHTING_BLOCKED)
        return sighting;
    if (!copy_stack(slot, stack_pointer))
        return SIGHTING_HIDDEN;
    if (sys_clock_ns(sys_thread_clock(tid, CPU_EXACT)) != cpu_ns)
        return SIGHTING_RUNNING;
    capture->registers[ARCH_STACK_POINTER] = stack_pointer;
    capture->registers[ARCH_PROGRAM_COUNTER] = program_counter;
    *stack = samples_unwind(slot, capture, 1U << ARCH_STACK_POINTER | 1U << ARCH_PROGRAM_COUNTER);
    return SIGHTING_BLOCKED;
}
