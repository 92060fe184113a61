#include "outside/sampling/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/events/goroutine_copy.h"
#include "outside/process/now.h"
#include "outside/sampling/handlers.h"
#include "outside/sampling/runtime_sample.h"

enum {
    // As in the signal handler, a deep stack is read less often and weighs more.
    LEAST_NS_PER_BYTE = 4,
    LEAST_NS_PER_BYTE_OF_GO = 16, // whose frames are small, and are checked one by one

    // So much of the end of a perf event's copy is compared with the stack as it is now.
    SEAM_BYTES = 8192,
    // A dead word may differ, so one in this many may.
    WORDS_PER_DIFFERENCE = 8,

    // Waking for each sample is not worth it for fewer stacks of Go than one in so many.
    SAMPLES_PER_RARE_JOIN = 200,
};

// The same as FRESH_NS, for a seam that has no return address to compare.
#define VERY_FRESH_NS (2 * MILLISECOND_NS)

static bool is_seam_sound(const struct space *space, const uint8_t *then, const uint8_t *now,
                          size_t bytes, uint64_t age_ns) {
    size_t compared = 0, different = 0;
    for (size_t at = 0; at + sizeof(uintptr_t) <= bytes; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, then + at, sizeof word);
        const struct proc_mapping *mapping = word ? space_mapping_at(space, word) : NULL;
        if (mapping && mapping->is_executable) {
            compared++;
            different += memcmp(then + at, now + at, sizeof word) != 0;
        }
    }
    return different * WORDS_PER_DIFFERENCE <= compared &&
           age_ns <= (compared > 0 ? FRESH_NS : VERY_FRESH_NS);
}

// The kernel's copy ends at its limit, or at a page that was never touched. The rest is read now.
static void join_stack(struct remote *remote, const struct sighting_of_thread *seen,
                       struct capture_segment *segment, uint8_t *to) {
    size_t copied = MIN(seen->stack_bytes, segment->bytes), seam = MIN(copied, SEAM_BYTES);
    if (copied < segment->bytes) {
        size_t from = copied - seam, wanted = segment->bytes - from;
        size_t got = space_read(&remote->space, to + from, segment->address + from, wanted);
        if (got <= seam || !is_seam_sound(&remote->space, seen->stack + from, to + from, seam,
                                          monotonic_ns() - seen->monotonic_ns))
            *segment =
                (struct capture_segment){segment->address, (uint32_t)copied, SEGMENT_AT_SEAM};
        else if (got < wanted)
            *segment =
                (struct capture_segment){segment->address, (uint32_t)(from + got), SEGMENT_WHOLE};
    }
    memcpy(to, seen->stack, copied);
}

// Go's heap holds the other stacks, and can look like a thread's.
static bool is_on_stack_of_c(const struct remote *remote, const struct thread_facts *facts,
                             uintptr_t stack_pointer) {
    if (!stack_range_holds(facts->stack, stack_pointer))
        return false;
    const struct proc_mapping *mapping = space_mapping_at(&remote->space, facts->stack.top - 1);
    return facts->stack.top == facts->runtime.handle ||
           (mapping && strcmp(mapping->path, "[stack]") == 0);
}

static struct capture_segment plan_joined_stack(const struct remote *remote,
                                                const struct thread_facts *facts,
                                                const struct sighting_of_thread *seen) {
    uintptr_t start = seen->registers[ARCH_STACK_POINTER];
    size_t bytes = seen->stack_bytes, limit = (size_t)remote->settings->stack_limit_bytes;
    enum segment_end end = SEGMENT_WHOLE;
    if (remote->has_goroutines && !is_on_stack_of_c(remote, facts, start)) { // see go_join.h
        if (seen->is_stack_cut)
            end = bytes + sizeof(uint64_t) > limit ? SEGMENT_AT_LIMIT : SEGMENT_AT_SEAM;
    } else if (stack_range_holds(facts->stack, start)) {
        bytes = facts->stack.top - start;
    } else {
        const struct proc_mapping *mapping = space_mapping_at(&remote->space, start);
        size_t guessed = atomic_load(&facts->guessed_stack_bytes);
        // Until a walk has run out of it, the kernel's copy is taken to be enough.
        bytes = MAX(bytes, guessed > FIRST_GUESS_BYTES ? guessed : 0);
        if (mapping && mapping->end - start <= bytes)
            bytes = mapping->end - start;
        else if (seen->is_stack_cut || bytes > seen->stack_bytes)
            end = SEGMENT_AT_GUESS;
    }
    return (struct capture_segment){start, (uint32_t)MIN(bytes, limit),
                                    bytes > limit ? SEGMENT_AT_LIMIT : end};
}

static bool needs_many_joins(const struct thread *thread, const struct sighting_of_thread *seen) {
    uint64_t joins = thread->facts.joins;
    return joins > 1 && joins * seen->weight_ns * SAMPLES_PER_RARE_JOIN > thread->explained_ns;
}

// The depth of a goroutine's stack is not known before its walk, so the last one stands for it.
static uint64_t least_weight_in_go(const struct thread_facts *facts) {
    uint64_t bytes = facts->joined_bytes;
    return bytes > FIRST_GUESS_BYTES ? bytes * LEAST_NS_PER_BYTE_OF_GO : 0;
}

struct sample_event *samples_make(struct remote *remote, struct thread *thread,
                                  const struct sighting_of_thread *seen, bool *is_urgent) {
    const struct settings *settings = remote->settings;
    struct thread_facts *facts = &thread->facts;
    remote_count_sample(remote, thread, seen->monotonic_ns, seen->weight_ns);
    if (!remote_admits(remote, thread)) {
        atomic_fetch_add(&facts->excluded_ns, seen->weight_ns);
        return NULL;
    }
    uintptr_t stack_pointer = seen->registers[ARCH_STACK_POINTER];
    thread_locate(&remote->threads, thread, stack_pointer);
    struct copy_plan plan;
    copy_plan_init(&plan, remote->target.memory, facts->stack, (size_t)settings->stack_limit_bytes);
    struct capture_segment joined = {0};
    bool has_stack = (settings->stacks & STACKS_NATIVE) ||
                     (remote->has_runtime && runtime_needs_stack(&remote->runtime));
    struct signal_frame frame;
    bool is_in_handler = has_stack && !remote->has_goroutines && !remote->has_runtime &&
                         handlers_find(remote, thread, seen, &frame);
    if (has_stack && seen->stack)
        joined = plan_joined_stack(remote, facts, seen);
    else if (is_in_handler)
        copy_plan_add_range(&plan, stack_pointer, frame.stack_top);
    else if (has_stack &&
             !(remote->has_goroutines &&
               copy_plan_add_go_stacks(&plan, &remote->goroutines, facts->runtime.handle,
                                       stack_pointer, atomic_load(&facts->guessed_stack_bytes))))
        copy_plan_add_stack(&plan, stack_pointer, atomic_load(&facts->guessed_stack_bytes));
    if (is_in_handler)
        copy_plan_add_stack(&plan, frame.interrupted_stack_pointer, 0);
    bool is_deep = joined.bytes > seen->stack_bytes;
    *is_urgent |= is_deep || is_in_handler || remote->has_runtime ||
                  needs_many_joins(thread, seen) || seen->monotonic_ns < remote->churn_end_ns;
    uint64_t weight_ns = seen->weight_ns + (seen->stack ? thread->thinned_ns : 0);
    if (seen->stack && weight_ns < (is_deep ? (uint64_t)joined.bytes * LEAST_NS_PER_BYTE
                                            : least_weight_in_go(facts))) {
        thread->thinned_ns = weight_ns;
        thread_note(facts, LOG_CONDITION_DEEP_STACK, seen->weight_ns);
        return NULL;
    }
    copy_plan_add_labels(&plan, NULL, stack_pointer);
    struct runtime_place place;
    runtime_place_from_plan(&place, &plan);
    if (joined.bytes > 0)
        place.stack = (struct address_range){joined.address - ARCH_RED_ZONE_BYTES,
                                             joined.address + joined.bytes};
    copy_plan_add_runtime_frames(&plan, runtime_sample_read(remote, thread, seen, place.stack));

    struct sample_event *sample =
        malloc(sizeof *sample + sizeof(struct capture) + plan.total_bytes + joined.bytes +
               sizeof(struct goroutine_place) + cursor_left(&seen->chain));
    if (!sample)
        return NULL;
    *sample = (struct sample_event){
        .head = {seen->monotonic_ns, EVENT_SAMPLE, sizeof *sample},
        .weight_ns = weight_ns,
        .state = seen->is_in_kernel ? LOG_STATE_KERNEL : LOG_STATE_USER,
        .clock = seen->stack ? LOG_CLOCK_PERF : LOG_CLOCK_PTRACE,
        .may_be_fault = seen->may_be_fault,
    };
    thread->thinned_ns -= weight_ns - seen->weight_ns;
    struct capture *capture = event_capture(&sample->head);
    // An earlier sample of the same batch may have shown an unload.
    uint32_t generation =
        generations_stamp(&remote->generations) - (seen->monotonic_ns < remote->unloaded_ns);
    *capture = (struct capture){.module_generation = generation, .known_registers = ALL_REGISTERS};
    memcpy(capture->registers, seen->registers, sizeof capture->registers);
    copy_plan_take(&plan, capture);
    if (is_in_handler && seen->stack &&
        (capture->segments->bytes != plan.total_bytes ||
         monotonic_ns() - seen->monotonic_ns > FRESH_NS ||
         !handlers_confirm(remote, thread, &frame, capture)))
        plan.total_bytes = capture->segment_count = 0; // the plan had only the interrupted stack
    if (has_stack && seen->stack) {
        bool is_fresh = monotonic_ns() - seen->monotonic_ns <= FRESH_NS;
        if (remote->has_goroutines)
            plan.total_bytes += goroutine_copy_chain(
                capture, seen->chain, is_fresh ? LATER_READ_ALLOWED : LATER_READ_TOO_LATE);
        join_stack(remote, seen, &joined, capture->bytes + plan.total_bytes);
        capture->segments[capture->segment_count++] = joined;
    }
    return sample;
}
