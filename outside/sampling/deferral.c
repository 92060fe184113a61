#include "outside/sampling/deferral.h"

#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

enum { KERNEL_PATHS = 64, BY_FAULT = 1 };

// Stops have ceased to come when they leave so much weight, or so much of a thread's time.
#define MOST_DEFERRED_NS (50 * MILLISECOND_NS)
#define LONGEST_PAUSE_NS (500 * MILLISECOND_NS)

bool deferral_applies(const struct remote *remote) {
    return remote->may_be_stopped && remote->has_runtime &&
           !runtime_needs_stack(&remote->runtime) && (remote->settings->stacks & STACKS_LABELS);
}

static uintptr_t entrance_of(const uintptr_t *registers, bool is_fault) {
    return is_fault ? BY_FAULT : registers[ARCH_PROGRAM_COUNTER];
}

static struct kernel_path *place_for(const struct remote *remote, uintptr_t entrance) {
    return &remote->kernel_paths[hash_number(0, entrance) % KERNEL_PATHS];
}

static void keep_path(struct remote *remote, const struct ring_record *record) {
    if (!remote->kernel_paths &&
        !(remote->kernel_paths = calloc(KERNEL_PATHS, sizeof *remote->kernel_paths)))
        return;
    uintptr_t entrance = entrance_of(record->sample.registers, record->sample.may_be_fault);
    struct kernel_path *path = place_for(remote, entrance);
    path->entrance = entrance;
    path->count = record->kernel_count;
    memcpy(path->frames, record->kernel_frames, path->count * sizeof *path->frames);
}

bool deferral_keep(struct remote *remote, struct thread *thread,
                   const struct sighting_of_thread *seen, const struct ring_record *record) {
    struct stop_notes *notes = &thread->stops;
    bool is_in_kernel = seen->is_in_kernel;
    if (is_in_kernel && deferral_applies(remote))
        keep_path(remote, record);
    uint64_t *last_ns = &notes->sampled_cpu_ns[is_in_kernel];
    if (*last_ns && deferral_applies(remote) &&
        thread_is_admitted(&thread->facts, remote->settings) &&
        notes->deferred_ns[is_in_kernel] < MOST_DEFERRED_NS &&
        thread->cpu_ns - *last_ns < LONGEST_PAUSE_NS) {
        remote_count_sample(remote, thread, seen->monotonic_ns, seen->weight_ns);
        notes->deferred_ns[is_in_kernel] += seen->weight_ns;
        notes->deferred_at_ns = seen->monotonic_ns;
        return true;
    }
    *last_ns = 0;
    thread->thinned_ns += deferral_take(thread, is_in_kernel);
    return false;
}

uint64_t deferral_take(struct thread *thread, bool is_in_kernel) {
    uint64_t weight_ns = thread->stops.deferred_ns[is_in_kernel];
    thread->stops.deferred_ns[is_in_kernel] = 0;
    return weight_ns;
}

const struct kernel_path *deferral_kernel_path(const struct remote *remote,
                                               const struct sample_event *sample) {
    const struct capture *capture = event_capture(&sample->head);
    if (!capture || !remote->kernel_paths)
        return NULL;
    uintptr_t entrance = entrance_of(capture->registers, sample->may_be_fault);
    const struct kernel_path *path = place_for(remote, entrance);
    return path->entrance == entrance ? path : NULL;
}
