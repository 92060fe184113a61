#include "recorder/wall/blocked_stack.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/events/goroutine_copy.h"
#include "unwind/arch/kernel_code.h"

void blocked_stack_deinit(struct blocked_stack *room) {
    free(room->capture);
    free(room->labels);
    hidden_stack_deinit(&room->hidden);
}

int blocked_stack_open(const struct target *target, const struct thread_facts *thread) {
    char path[128];
    snprintf(path, sizeof path, "%s/task/%d/syscall", target->proc.process,
             (int)atomic_load(&thread->tid));
    return open(path, O_RDONLY | O_CLOEXEC);
}

static enum sighting read_halt(int descriptor, struct proc_halt *halt) {
    char text[256] = "";
    if (descriptor < 0 || pread(descriptor, text, sizeof text - 1, 0) <= 0)
        return SIGHTING_HIDDEN;
    return !proc_parse_halt(text, halt) ? SIGHTING_RUNNING
           : halt->program_counter      ? SIGHTING_BLOCKED
                                        : SIGHTING_GONE;
}

// `call` is -1 outside system calls, where a thread sleeps only in a fault unless it was stopped.
// It is checked against the code because an emulator shows its own calls, and 32-bit ARM may show
// an earlier one, or 0.
static uint32_t work_of(const struct target *target, pid_t tid, long call,
                        uintptr_t program_counter) {
    struct proc_status status;
    if (call < 0)
        return proc_status_of_thread(target->proc, tid, &status) && status.is_asleep
                   ? KERNEL_WORK_PAGE_FAULT
                   : KERNEL_WORK_UNKNOWN;
    bool is_believed = (call > 0 || ARCH_ELF_MACHINE != EM_ARM) &&
                       arch_follows_system_call(target->memory, program_counter);
    return is_believed ? kernel_work_of_call((uint64_t)call) : KERNEL_WORK_UNKNOWN;
}

// The thread may wake and change its labels, or end and unmap them, so the plan gets a copy.
static const struct thread_labels *fetch_labels(struct blocked_stack *room,
                                                struct memory_reader memory,
                                                const struct thread_labels *source) {
    if (!source || (!room->labels && !(room->labels = malloc(sizeof *room->labels))))
        return NULL;
    for (size_t i = 0; i < LABEL_OWNER_COUNT; i++) {
        struct label_stack *stack = &room->labels->stacks[i];
        uintptr_t address = (uintptr_t)&source->stacks[i];
        size_t head_bytes = offsetof(struct label_stack, bytes);
        bool has_head = memory_read(memory, stack, address, head_bytes) == head_bytes;
        uint32_t used = has_head ? mark_bytes(stack->mark) : 0;
        if (!has_head || used > LABEL_STACK_BYTES || used % 8 != 0 ||
            memory_read(memory, stack->bytes, address + head_bytes, used) != used)
            memset(stack, 0, head_bytes);
    }
    return room->labels;
}

static bool make_room(struct blocked_stack *room, size_t bytes) {
    if (room->capture && bytes <= room->capacity_bytes)
        return true;
    free(room->capture);
    room->capacity_bytes = bytes;
    room->capture = malloc(sizeof *room->capture + bytes);
    return room->capture != NULL;
}

static enum sighting ask_kernel(struct blocked_stack *room, const struct target *target,
                                const struct thread_facts *thread, int kept, struct leaf *leaf) {
    *leaf = (struct leaf){.known_registers = 1U << ARCH_STACK_POINTER | 1U << ARCH_PROGRAM_COUNTER};
    struct proc_halt halt;
    int descriptor = kept >= 0 ? kept : blocked_stack_open(target, thread);
    enum sighting sighting = read_halt(descriptor, &halt);
    if (descriptor >= 0 && descriptor != kept)
        close(descriptor);
    if (sighting != SIGHTING_BLOCKED)
        return sighting;
    leaf->registers[ARCH_STACK_POINTER] = halt.stack_pointer;
    leaf->registers[ARCH_PROGRAM_COUNTER] = halt.program_counter;
    room->call = halt.call;
    room->kernel_work =
        work_of(target, atomic_load(&thread->tid), halt.call.number, halt.program_counter);
    return sighting;
}

bool blocked_stack_peek(struct blocked_stack *room, const struct target *target,
                        const struct thread_facts *thread, int descriptor) {
    struct leaf leaf;
    return ask_kernel(room, target, thread, descriptor, &leaf) == SIGHTING_BLOCKED;
}

static enum sighting ask_stack(struct blocked_stack *room, struct walks *walks,
                               const struct thread_facts *thread, uint64_t cpu_ns,
                               struct leaf *leaf) {
    const struct target *target = walks->stream->target;
    struct proc_status status;
    if (target_cpu_ns_of(target, thread) != cpu_ns ||
        (proc_status_of_thread(target->proc, atomic_load(&thread->tid), &status) &&
         status.is_running))
        return SIGHTING_RUNNING;
    room->kernel_work = KERNEL_WORK_UNKNOWN;
    if (hidden_stack_find_leaf(&room->hidden, walks, thread, leaf))
        return SIGHTING_BLOCKED;
    return target_cpu_ns_of(target, thread) == cpu_ns ? SIGHTING_HIDDEN : SIGHTING_RUNNING;
}

enum sighting blocked_stack_take(struct blocked_stack *room, struct walks *walks,
                                 struct detection *detection, struct thread_facts *thread,
                                 int descriptor, uint64_t cpu_ns) {
    const struct target *target = walks->stream->target;
    const struct settings *settings = walks->stream->settings;
    struct leaf leaf;
    enum sighting sighting = ask_kernel(room, target, thread, descriptor, &leaf);
    bool is_guess = sighting == SIGHTING_HIDDEN;
    if (is_guess)
        sighting = ask_stack(room, walks, thread, cpu_ns, &leaf);
    if (sighting != SIGHTING_BLOCKED)
        return sighting;

    uintptr_t stack_pointer = leaf.registers[ARCH_STACK_POINTER];
    struct copy_plan plan;
    copy_plan_init(&plan, target->memory, thread->stack, (size_t)settings->stack_limit_bytes);
    size_t guessed_bytes = atomic_load(&thread->guessed_stack_bytes);
    bool needs_stack =
        (settings->stacks & STACKS_NATIVE) ||
        (detection->verdict == RUNTIME_READABLE && runtime_needs_stack(&detection->runtime));
    if (needs_stack &&
        !(detection->go.has_layout &&
          copy_plan_add_go_stacks(&plan, &detection->go.layout, thread->runtime.handle,
                                  stack_pointer, guessed_bytes)))
        copy_plan_add_stack(&plan, stack_pointer, guessed_bytes);
    const struct thread_labels *labels =
        settings->stacks & STACKS_LABELS ? atomic_load(&thread->labels) : NULL;
    copy_plan_add_labels(&plan, fetch_labels(room, target->memory, labels), stack_pointer);
    if (settings->stacks & STACKS_LABELS)
        copy_plan_add_runtime_frames(&plan, detection_read(detection, &thread->runtime, &plan));
    if (!make_room(room, plan.total_bytes))
        return SIGHTING_HIDDEN;
    *room->capture = (struct capture){
        .heartbeat_ns = atomic_load(&thread->heartbeat_ns),
        .module_generation = atomic_load(&target->generations->present),
        .known_registers = leaf.known_registers,
    };
    if (room->kernel_work == KERNEL_WORK_UNKNOWN)
        room->call.number = -1;
    memcpy(room->capture->registers, leaf.registers, sizeof leaf.registers);
    copy_plan_take(&plan, room->capture);
    room->capture->has_guessed_registers = is_guess;
    if (room->call.number == SYS_futex)
        room->capture->awaited_futex = room->call.arguments[0];
    return target_cpu_ns_of(target, thread) == cpu_ns ? SIGHTING_BLOCKED : SIGHTING_RUNNING;
}
