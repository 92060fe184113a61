#include "outside/sampling/hidden_time.h"

#include <sys/param.h>

// A thread is judged by so much of its CPU time, and is heavy if one part in these is hidden.
#define WINDOW_NS (300 * MILLISECOND_NS)
enum { HEAVY_PARTS = 32 };

static void give_up(struct remote *remote, struct thread *thread) {
    if (thread_is_admitted(&thread->facts, remote->settings))
        thread_explain_gap(thread, LOG_CONDITION_KERNEL_HIDDEN);
    else
        thread_exclude_gap(thread);
}

// `noise_ns` is how far off the gap can be.
static void weigh(struct remote *remote, struct thread *thread, uint64_t noise_ns) {
    struct hidden_notes *notes = &thread->hidden;
    uint64_t used_ns = thread->cpu_ns - MAX(notes->window_cpu_ns, thread->facts.cpu_base_ns);
    bool is_heavy = notes->explained_ns + thread_gap_ns(thread) > noise_ns + used_ns / HEAVY_PARTS;
    bool is_admitted = thread_is_admitted(&thread->facts, remote->settings);
    if (notes->was_spared || !is_admitted || (used_ns >= WINDOW_NS && !notes->has_sample)) {
        notes->explained_ns += thread_gap_ns(thread);
        give_up(remote, thread);
    }
    notes->was_spared = false;
    notes->is_heavy = is_admitted && (is_heavy || (notes->is_heavy && used_ns < WINDOW_NS));
    if (used_ns >= WINDOW_NS)
        *notes = (struct hidden_notes){thread->cpu_ns, .is_heavy = notes->is_heavy};
}

// A running thread's clock may be a tick behind.
bool hidden_time_weigh(struct remote *remote, uint64_t period_ns) {
    uint64_t cpu_ns = remote_cpu_ns(remote);
    if (cpu_ns == remote->weighed_cpu_ns)
        return false;
    remote->weighed_cpu_ns = cpu_ns;
    bool has_heavy = false;
    struct thread *thread;
    LIST_FOREACH(thread, &remote->threads.all, link) {
        thread_read_clock(&remote->threads, thread);
        if (remote->settings->has_thread_filter && thread_gap_ns(thread) > 0)
            thread_read_name(&remote->threads, &thread->facts);
        weigh(remote, thread, remote->program.tick_ns + 2 * period_ns);
        has_heavy |= thread->hidden.is_heavy;
    }
    return has_heavy;
}

uint64_t hidden_time_place(struct thread *thread, uint64_t cpu_ns) {
    uint64_t weight_ns = cpu_ns - MIN(cpu_ns, thread->explained_ns);
    thread->explained_ns += weight_ns;
    thread->hidden.explained_ns += weight_ns;
    thread->hidden.has_sample = true;
    return weight_ns;
}
