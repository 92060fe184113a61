#include "outside/sampling/stops.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "common/hash.h"
#include "outside/process/now.h"
#include "outside/sampling/caution.h"
#include "outside/sampling/delivery.h"
#include "outside/sampling/vantage.h"

// Most threads stop within this time, for which the lock is kept. One that stops later waits this
// long for the lock, and otherwise goes on without a sample.
#define MOMENT_NS MILLISECOND_NS

#define CHECK_INTERVAL_NS (50 * MILLISECOND_NS)
#define PATIENCE_NS SECOND_NS

// About a hundred times what a thread adds to a listing.
#define LISTING_REST_PER_THREAD_NS (MILLISECOND_NS / 10)

static bool take_lock(struct stops *stops) {
    struct timespec limit = timespec_of(monotonic_ns() + MOMENT_NS);
    if (!stops->has_lock)
        stops->has_lock = (stops->traces.count > 0
                               ? pthread_mutex_clocklock(&stops->lock, CLOCK_MONOTONIC, &limit)
                               : pthread_mutex_lock(&stops->lock)) == 0;
    return stops->has_lock;
}

static void release_lock(struct stops *stops) {
    if (!stops->has_lock)
        return;
    struct remote *remote;
    LIST_FOREACH(remote, &stops->remotes, stops_link)
        delivery_confirm(remote);
    pthread_mutex_unlock(&stops->lock);
    if (stops->has_urgent_sample)
        eventfd_write(stops->doorbell, 1);
    stops->has_lock = stops->has_urgent_sample = false;
}

static void look(void *context, const struct trace *trace, const struct stopped_thread *stopped,
                 bool has_cut_call) {
    struct stops *stops = context;
    struct remote *remote = take_lock(stops) ? LIST_FIRST(&stops->remotes) : NULL;
    while (remote && remote->process.pid != trace->pid)
        remote = LIST_NEXT(remote, stops_link);
    struct thread *thread = remote ? threads_find(&remote->threads, trace->tid) : NULL;
    if (!thread)
        return;
    caution_note_stop(remote, thread, has_cut_call);
    stops->has_urgent_sample |= stop_samples_take(remote, thread, stopped, stops->reach);
    stops->should_move |= vantage_misses(thread, stops->period_ns);
}

// The recorder's own search would miss brief ones, and without perf events nothing else sees them.
static void find_new_threads(struct remote *remote, uint64_t last_pid) {
    uint64_t start_ns = monotonic_ns();
    if (last_pid == remote->listed_last_pid || start_ns < remote->listing_due_ns)
        return;
    remote->listed_last_pid = last_pid;
    threads_list(&remote->threads);
    remote->listing_due_ns = start_ns + remote->threads.count * LISTING_REST_PER_THREAD_NS;
}

// After an exec nothing is known of the program. It may be one whose calls cannot be finished.
static bool stop(struct stops *stops, const struct remote *remote, const struct thread *thread) {
    return space_seems_current(&remote->space) &&
           traces_begin(&stops->traces, remote->process.pid, thread->tid);
}

static void stop_threads_of(struct stops *stops, struct remote *remote, struct waking *waking) {
    enum perf_reach reach = stops->reach;
    struct thread *thread;
    LIST_FOREACH(thread, &remote->threads.all, link) {
        if (!stop_samples_is_candidate(remote, thread, reach))
            continue;
        stops->is_idle = false;
        if (stops->traces.count > 0)
            traces_handle_news(&stops->traces);
        if (traces_hold(&stops->traces, thread->tid) ||
            !stop_samples_is_wanted(remote, thread, reach, waking))
            continue;
        enum verdict verdict = caution_judge(remote, thread, reach != REACH_NOTHING);
        bool is_telling = verdict == VERDICT_STOP && stop_samples_is_telling(thread, reach);
        if (verdict == VERDICT_SPARE || (is_telling && !stop(stops, remote, thread)))
            stop_samples_forgo(thread, reach);
        else if (!is_telling)
            stops->should_move |= vantage_misses(thread, stops->period_ns);
    }
}

static void await_news(struct stops *stops, uint64_t until_ns) {
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    uint64_t now_ns = monotonic_ns();
    struct timespec timeout = timespec_of(until_ns - MIN(until_ns, now_ns));
    if (sigtimedwait(&child_signal, NULL, &timeout) == SIGCHLD)
        traces_handle_news(&stops->traces);
}

static void make_round(struct stops *stops, uint64_t due_ns) {
    size_t earlier_count = stops->traces.count;
    standing_note_waking(&stops->waking, due_ns);
    struct remote *remote;
    stops->is_idle = true;
    uint64_t last_pid = stops->reach == REACH_NOTHING ? folder_last_pid() : 0;
    LIST_FOREACH(remote, &stops->remotes, stops_link)
        find_new_threads(remote, last_pid);
    LIST_FOREACH(remote, &stops->remotes, stops_link)
        stop_threads_of(stops, remote, &stops->waking);
    for (uint64_t until_ns = monotonic_ns() + MOMENT_NS;
         stops->traces.count > earlier_count && monotonic_ns() < until_ns;)
        await_news(stops, until_ns);
}

static void await_all(struct stops *stops) {
    for (uint64_t until_ns = monotonic_ns() + PATIENCE_NS;
         stops->traces.count > 0 && monotonic_ns() < until_ns; release_lock(stops)) {
        await_news(stops, monotonic_ns() + CHECK_INTERVAL_NS);
        traces_forget_ended(&stops->traces);
    }
}

static bool is_mending(const struct traces *traces) {
    for (size_t i = 0; i < traces->count; i++)
        if (traces->items[i].is_mending)
            return true;
    return false;
}

// Returns when the next is due: at a random moment, so that it cannot fall in step with paced work.
static uint64_t take_turn(struct stops *stops, uint64_t due_ns) {
    if (take_lock(stops))
        make_round(stops, due_ns);
    if (stops->has_lock && stops->is_idle && stops->traces.count == 0) {
        release_lock(stops); // since a sample may not have been confirmed yet
        take_lock(stops);
        while (stops->is_idle && !stops->must_end)
            pthread_cond_wait(&stops->roused, &stops->lock);
    }
    uint64_t now_ns = monotonic_ns(), period_ns = stops->period_ns;
    return now_ns + period_ns / 2 + hash_number(0, now_ns) % period_ns;
}

// A mended call may need a while to end by itself. If it does not, the program gets a short count.
static void *run(void *context) {
    struct stops *stops = context;
    standing_ask_for_priority();
    bool may_move = vantage_may_change();
    for (uint64_t due_ns = 0, check_ns = 0; !stops->must_end; release_lock(stops)) {
        if (may_move && stops->should_move && stops->traces.count == 0) {
            stops->should_move = false;
            vantage_change();
        }
        await_news(stops, due_ns);
        uint64_t now_ns = monotonic_ns();
        if (now_ns >= check_ns) {
            check_ns = now_ns + CHECK_INTERVAL_NS;
            traces_forget_ended(&stops->traces);
        }
        if (now_ns >= due_ns)
            due_ns = take_turn(stops, due_ns);
    }
    await_all(stops);
    traces_give_up(&stops->traces);
    do
        await_all(stops);
    while (is_mending(&stops->traces));
    return NULL;
}

void stops_init(struct stops *stops) {
    *stops = (struct stops){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .roused = PTHREAD_COND_INITIALIZER,
        .doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .traces = {.look = look, .context = stops},
    };
    pthread_mutex_lock(&stops->lock);
}

void stops_deinit(struct stops *stops) {
    stops->must_end = true;
    pthread_cond_signal(&stops->roused);
    pthread_mutex_unlock(&stops->lock);
    if (stops->has_thread) {
        kill(getpid(), SIGCHLD);
        pthread_join(stops->thread, NULL);
    }
    if (stops->doorbell >= 0)
        close(stops->doorbell);
}

void stops_add(struct stops *stops, struct remote *remote) {
    LIST_INSERT_HEAD(&stops->remotes, remote, stops_link);
    remote->may_be_stopped = true;
}

void stops_remove(struct remote *remote) {
    if (remote->may_be_stopped)
        LIST_REMOVE(remote, stops_link);
    remote->may_be_stopped = false;
    delivery_catch_up(remote, UINT64_MAX);
}

int stops_rouse(struct stops *stops) {
    int error = stops->has_thread ? 0 : pthread_create(&stops->thread, NULL, run, stops);
    stops->has_thread = !error;
    stops->is_idle = false;
    pthread_cond_signal(&stops->roused);
    return error;
}
