#include "outside/sampling/stop_samples.h"

#include <sys/param.h>

#include "outside/process/now.h"
#include "outside/sampling/deferral.h"
#include "outside/sampling/delivery.h"
#include "outside/sampling/samples.h"
#include "outside/sampling/vantage.h"

// Waking up takes us about this long.
#define WAKING_NS (MILLISECOND_NS / 20)

// After so much of a thread's time without a sample, a poorer one will do.
#define OVERDUE_NS (50 * MILLISECOND_NS)

// Among many threads, those that have long been idle are looked at less often.
enum { IDLE_ROUNDS = 100, ROUNDS_PER_LOOK = 8 };

// A thread that makes many system calls notices a stop in the next one, before the interrupt
// arrives. So the kernel's own count says how its time is divided, and stops say only where each
// part goes.
static void divide_gap(const struct remote *remote, struct thread *thread) {
    struct stop_notes *notes = &thread->stops;
    struct proc_status status;
    if (!notes->in_kernel || !proc_status_of_thread(remote->target.proc, thread->tid, &status)) {
        notes->kernel_ticks = notes->kernel_gap_ns = 0;
        return;
    }
    uint64_t ticks = status.kernel_ticks + 1; // since 0 says that it is not known
    if (notes->kernel_ticks)
        notes->kernel_gap_ns =
            MIN(notes->kernel_gap_ns + ticks_to_ns(ticks - MIN(ticks, notes->kernel_ticks)),
                thread_gap_ns(thread) + ticks_to_ns(1));
    notes->kernel_ticks = ticks;
}

static uint64_t take_weight(struct thread *thread, bool is_in_kernel) {
    struct stop_notes *notes = &thread->stops;
    uint64_t gap_ns = thread_gap_ns(thread), kernel_ns = MIN(gap_ns, notes->kernel_gap_ns);
    notes->in_kernel = (uint16_t)(notes->in_kernel << 1 | is_in_kernel);
    notes->kernel_gap_ns -= is_in_kernel ? kernel_ns : 0;
    return is_in_kernel ? kernel_ns : gap_ns - kernel_ns;
}

static bool is_overdue(const struct thread *thread, bool is_in_kernel) {
    uint64_t last_ns = MAX(thread->stops.sampled_cpu_ns[is_in_kernel], thread->facts.cpu_base_ns);
    return thread->cpu_ns - last_ns >= OVERDUE_NS;
}

static bool has_run(struct remote *remote, struct thread *thread) {
    struct stop_notes *notes = &thread->stops;
    bool is_dormant = ++notes->idle_rounds > IDLE_ROUNDS && remote->threads.count > FEW_THREADS;
    if ((is_dormant && (notes->idle_rounds + (uint32_t)thread->tid) % ROUNDS_PER_LOOK != 0) ||
        !thread_read_clock(&remote->threads, thread) || thread->cpu_ns == notes->looked_cpu_ns)
        return false;
    notes->idle_rounds = 0;
    notes->looked_cpu_ns = thread->cpu_ns;
    return true;
}

bool stop_samples_is_candidate(const struct remote *remote, const struct thread *thread,
                               enum perf_reach reach) {
    return reach == REACH_NOTHING || thread->hidden.is_heavy || deferral_applies(remote);
}

bool stop_samples_is_wanted(struct remote *remote, struct thread *thread, enum perf_reach reach,
                            struct waking *waking) {
    if (!has_run(remote, thread))
        return false;
    bool meets_kernel = reach != REACH_NOTHING || thread->stops.in_kernel;
    thread->stops.standing =
        (uint8_t)(meets_kernel ? standing_of(&remote->threads, thread, waking) : STANDING_RUNNING);
    thread->stops.woke_ns = waking->at_ns;
    if (reach == REACH_NOTHING)
        divide_gap(remote, thread);
    if (remote_admits(remote, thread))
        return true;
    if (reach == REACH_NOTHING)
        thread_exclude_gap(thread);
    return false;
}

bool stop_samples_is_telling(const struct thread *thread, enum perf_reach reach) {
    return thread->stops.standing != STANDING_QUEUED ||
           (reach == REACH_NOTHING && is_overdue(thread, false));
}

// Beside perf events, the gap still holds user time whose samples are on their way.
void stop_samples_forgo(struct thread *thread, enum perf_reach reach) {
    if (reach == REACH_NOTHING)
        thread_explain_gap(thread, LOG_CONDITION_NOT_STOPPED);
    thread->hidden.was_spared = true;
    vantage_note_meeting(thread);
    thread->stops.sampled_cpu_ns[0] = thread->stops.sampled_cpu_ns[1] = 0;
}

// A thread loses its CPU in user code only at a chance moment, so it never stands there in vain.
static bool is_fair(const struct thread *thread, const struct stopped_thread *stopped,
                    bool is_in_kernel, uint64_t queued_ns) {
    const struct stop_notes *notes = &thread->stops;
    return !is_in_kernel ||
           (!stopped->was_asleep && queued_ns <= monotonic_ns() - notes->woke_ns + WAKING_NS &&
            (notes->standing == STANDING_RUNNING ||
             (notes->standing == STANDING_GAVE_WAY && is_overdue(thread, true))));
}

bool stop_samples_take(struct remote *remote, struct thread *thread,
                       const struct stopped_thread *stopped, enum perf_reach reach) {
    uint64_t earlier_queued_ns = thread->queued_ns;
    if (!thread_read_clock(&remote->threads, thread)) // so its id has gone to another
        return false;
    thread->facts.runtime.handle = stopped->handle;
    thread->stops.looked_cpu_ns = thread->cpu_ns;
    bool is_in_kernel = stopped->call.number >= 0 || stopped->follows_fault, is_urgent = false;
    enum stop_weight weight = reach == REACH_NOTHING                     ? WEIGHT_IS_SET
                              : reach == REACH_USER_CODE && is_in_kernel ? WEIGHT_IS_HIDDEN_TIME
                                                                         : WEIGHT_IS_DEFERRED;
    if (!is_fair(thread, stopped, is_in_kernel, thread->queued_ns - earlier_queued_ns))
        return false;
    vantage_note_meeting(thread);
    if (weight == WEIGHT_IS_DEFERRED && !deferral_applies(remote))
        return false;
    bool is_first = thread->explained_ns == 0;
    thread->stops.sampled_cpu_ns[is_in_kernel] = thread->cpu_ns;
    struct sighting_of_thread seen = {
        .monotonic_ns = monotonic_ns(),
        .weight_ns = weight == WEIGHT_IS_SET ? take_weight(thread, is_in_kernel) : 0,
        .registers = stopped->registers,
        .is_in_kernel = is_in_kernel,
        .may_be_fault = stopped->follows_fault,
    };
    if (weight == WEIGHT_IS_SET && seen.weight_ns == 0)
        return false;
    struct sample_event *sample = samples_make(remote, thread, &seen, &is_urgent);
    // No sample carries the time after a thread's last, so a young thread's first makes up for it.
    if (sample && weight == WEIGHT_IS_SET && is_first && thread->is_newcomer)
        sample->weight_ns = MAX(sample->weight_ns, SECOND_NS / remote->settings->hz);
    if (!sample)
        return is_urgent;
    sample->call = (uint16_t)stopped->call.number;
    sample->has_call = sample->call == stopped->call.number;
    delivery_queue(remote, thread, sample, weight);
    return is_urgent;
}
