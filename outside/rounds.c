#include "outside/rounds.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "outside/intake.h"
#include "outside/loans.h"
#include "outside/logs.h"
#include "outside/process/now.h"
#include "outside/search.h"
#include "tools/base/message.h"

#define FLUSH_INTERVAL_NS (96 * MILLISECOND_NS)

static void rotate(struct session *session) {
    logs_choose_window(session, monotonic_ns());
    FOR_EACH_RECORDED(member, session) {
        logs_close_stream(member, LOG_END_ROTATED);
        logs_open_stream(session, member, STREAM_FROM_LAST_STREAM);
    }
}

static void show_progress(struct session *session) {
    unsigned count = 0;
    FOR_EACH_MEMBER(member, session) {
        count += member->remote || member->is_lent;
        uint64_t cpu_ns = member->is_lent ? read_process_clock_ns(member->folder.pid) : 0;
        if (cpu_ns > member->lent_cpu_ns) {
            session->sampled_ns += cpu_ns - member->lent_cpu_ns;
            member->lent_cpu_ns = cpu_ns;
        }
    }
    char text[128];
    snprintf(text, sizeof text, "recording %u process%s: %.0f s, %.1f s of CPU time;", count,
             count == 1 ? "" : "es", (double)(monotonic_ns() - session->started_ns) / 1e9,
             (double)session->sampled_ns / 1e9);
    progress_show(text, "Ctrl-C ends it", 0, 0);
}

// The clocks are read here so that they are known when a thread or a process has gone.
static void flush(struct session *session) {
    FOR_EACH_RECORDED(member, session) {
        struct remote *remote = member->remote;
        uint64_t cpu_ns = remote_cpu_ns(remote),
                 last_ns = MAX(remote->flushed_cpu_ns, remote->process.cpu_base_ns);
        struct thread *thread;
        if (cpu_ns > last_ns)
            LIST_FOREACH(thread, &remote->threads.all, link)
                thread_read_clock(&remote->threads, thread);
        session->sampled_ns += cpu_ns - MIN(cpu_ns, last_ns);
        remote->flushed_cpu_ns = cpu_ns;
        recorder_flush(remote->recorder);
        session->has_failed |= member->has_log_failed;
    }
    if (!session->order->is_beside_preload && !session->order->is_quiet)
        show_progress(session);
}

uint64_t rounds_make(struct session *session) {
    FOR_EACH_RECORDED(member, session)
        recorder_begin_round(member->remote->recorder);
    intake_drain(session);
    uint64_t due_ns = search_if_due(session);
    bool has_recordings = false;
    FOR_EACH_RECORDED(member, session) {
        recorder_end_round(member->remote->recorder, true);
        due_ns = MIN(due_ns, recorder_round_due_ns(member->remote->recorder));
        has_recordings = true;
    }
    uint64_t now_ns = monotonic_ns();
    if (now_ns >= session->flush_ns) {
        session->flush_ns = now_ns + FLUSH_INTERVAL_NS;
        flush(session);
    }
    if (now_ns >= session->window_end_ns)
        rotate(session);
    due_ns = MIN(due_ns, has_recordings ? session->flush_ns : UINT64_MAX);
    return MIN(due_ns, session->window_end_ns);
}

bool rounds_rest(struct session *session, uint64_t due_ns) {
    enum { CONTROL, DOORBELL, DEPUTY, FIRST_RING };
    struct pollfd places[FIRST_RING + session->rings.count];
    places[CONTROL] = (struct pollfd){session->order->control, POLLIN, 0};
    places[DOORBELL] = (struct pollfd){session->stops.doorbell, POLLIN, 0};
    places[DEPUTY] = (struct pollfd){session->deputy.socket, POLLIN, 0};
    rings_list_descriptors(&session->rings, places + FIRST_RING);
    uint64_t now_ns = monotonic_ns();
    struct timespec timeout = timespec_of(due_ns - MIN(due_ns, now_ns));
    pthread_mutex_unlock(&session->stops.lock);
    ppoll(places, FIRST_RING + session->rings.count, &timeout, NULL);
    pthread_mutex_lock(&session->stops.lock);
    if (places[DOORBELL].revents)
        eventfd_read(session->stops.doorbell, &(eventfd_t){0});
    if (places[DEPUTY].revents)
        loans_take_word(session);
    return places[CONTROL].revents;
}
