#include "outside/sampling/delivery.h"

#include <stdlib.h>

#include "outside/process/now.h"
#include "outside/sampling/deferral.h"
#include "outside/sampling/hidden_time.h"
#include "outside/sampling/kernel_names.h"
#include "recorder/modules/modules.h"

#define SAME_MODULES_NS (2 * MILLISECOND_NS)

struct stop_sample {
    STAILQ_ENTRY(stop_sample) link;
    struct thread *thread;
    uint64_t cpu_ns; // its clock then
    struct sample_event *event;
    enum stop_weight weight;
};

// Nothing says when a library took another's place, so a sample from the time in which that was
// noticed gets neither's names. Where it keeps happening, a fresh sample goes by what is there now.
static void match_with_present_modules(struct remote *remote, struct sample_event *sample) {
    uint64_t at_ns = sample->head.monotonic_ns;
    if (at_ns >= remote->churn_end_ns || monotonic_ns() - at_ns > SAME_MODULES_NS)
        return;
    if (space_is_stale(&remote->space))
        modules_scan(recorder_modules(remote->recorder));
    event_capture(&sample->head)->module_generation = generations_stamp(&remote->generations);
}

void delivery_add(struct remote *remote, struct thread *thread, struct sample_event *sample,
                  const uint64_t *kernel_frames, size_t kernel_count) {
    match_with_present_modules(remote, sample);
    const char *names[MOST_KERNEL_FRAMES];
    size_t count = remote->settings->stacks & STACKS_NATIVE
                       ? kernel_names_find(kernel_frames, kernel_count, names)
                       : 0;
    recorder_add_kernel_sample(remote->recorder, thread->recorded, sample, names, count);
}

void delivery_queue(struct remote *remote, struct thread *thread, struct sample_event *sample,
                    enum stop_weight weight) {
    struct stop_sample *item = malloc(sizeof *item);
    if (!item) {
        free(sample);
        return;
    }
    *item = (struct stop_sample){{NULL}, thread, thread->cpu_ns, sample, weight};
    STAILQ_INSERT_TAIL(&remote->new_stop_samples, item, link);
}

static void drop_first(struct stop_sample_list *list) {
    struct stop_sample *item = STAILQ_FIRST(list);
    STAILQ_REMOVE_HEAD(list, link);
    free(item->event);
    free(item);
}

void delivery_confirm(struct remote *remote) {
    if (!STAILQ_EMPTY(&remote->new_stop_samples) && space_seems_current(&remote->space))
        STAILQ_CONCAT(&remote->stop_samples, &remote->new_stop_samples);
    while (!STAILQ_EMPTY(&remote->new_stop_samples))
        drop_first(&remote->new_stop_samples);
}

static void add_stop(struct remote *remote, struct thread *thread, struct sample_event *sample) {
    const struct kernel_path *path =
        sample->state == LOG_STATE_KERNEL ? deferral_kernel_path(remote, sample) : NULL;
    if (sample->weight_ns > 0)
        delivery_add(remote, thread, sample, path ? path->frames : NULL, path ? path->count : 0);
}

static void deliver(struct remote *remote, struct stop_sample *item) {
    struct sample_event *sample = item->event;
    bool is_in_kernel = sample->state == LOG_STATE_KERNEL;
    if (item->weight == WEIGHT_IS_HIDDEN_TIME)
        sample->weight_ns = hidden_time_place(item->thread, item->cpu_ns);
    if (item->weight == WEIGHT_IS_DEFERRED)
        sample->weight_ns = deferral_take(item->thread, is_in_kernel);
    add_stop(remote, item->thread, sample);
    if (item->weight == WEIGHT_IS_DEFERRED) {
        struct sample_event **last = &item->thread->stops.last_samples[is_in_kernel];
        item->event = *last; // which is freed in its place
        *last = sample;
    }
}

// After an unload, an old stack could get another library's names.
void delivery_settle(struct remote *remote, struct thread *thread) {
    for (int is_in_kernel = 0; is_in_kernel < 2; is_in_kernel++) {
        struct sample_event *last = thread->stops.last_samples[is_in_kernel];
        uint64_t weight_ns = deferral_take(thread, is_in_kernel);
        if (weight_ns == 0)
            continue;
        if (!last || last->head.monotonic_ns < remote->unloaded_ns) {
            thread_note(&thread->facts, LOG_CONDITION_NOT_STOPPED, weight_ns);
            continue;
        }
        last->weight_ns = weight_ns;
        last->head.monotonic_ns = thread->stops.deferred_at_ns;
        add_stop(remote, thread, last);
    }
}

void delivery_catch_up(struct remote *remote, uint64_t until_ns) {
    for (struct stop_sample *item;
         (item = STAILQ_FIRST(&remote->stop_samples)) && item->event->head.monotonic_ns <= until_ns;
         drop_first(&remote->stop_samples))
        deliver(remote, item);
}
