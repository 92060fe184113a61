#include "worker/streams.h"

#include <stdio.h>
#include <unistd.h>

#include "channel/clocks.h"
#include "channel/identity.h"
#include "channel/now.h"
#include "common/message.h"
#include "common/settings/values.h"
#include "worker/drain.h"
#include "worker/log/delivery.h"
#include "worker/split_logs.h"

void streams_open(struct worker *worker, enum stream_origin origin) {
    const struct recording *recording = worker->channel->recording;
    bool repeats_settings = recording->has_plain_log && !recording->role.is_first_of_run &&
                            !recording->role.has_new_settings && !recording->starts_late &&
                            origin == STREAM_FROM_PROGRAM_START;
    struct stream_opening opening = {{recording->run, random_id(), recording->start_ns},
                                     origin,
                                     worker->channel->host->process.parent_pid,
                                     !pattern_has(recording->path_pattern, "pe"),
                                     repeats_settings};
    recorder_open_stream(worker->recorder, &opening);
    if (origin != STREAM_FROM_PROGRAM_START)
        strangers_begin_stream(&worker->strangers);
    worker->perf.is_refusal_logged = worker->has_reported_unsampled = worker->has_reported_split =
        false;
    worker->has_reported_sigprof = worker->has_reported_memory = false;
    worker->has_reported_go = worker->has_reported_heap = worker->has_reported_locks = false;
    split_logs_report(worker, false);
}

static void pass_on_reapings(struct worker *worker) {
    struct reapings *reapings = &worker->channel->sampling->reapings;
    struct child_end end;
    for (size_t i = 0; atomic_load(&reapings->added_count) > 0 && i < REAPING_PLACES; i++)
        if (reapings_take(&reapings->places[i], &end))
            recorder_add_child_end(worker->recorder, &end);
}

bool streams_drain(struct worker *worker) {
    // The seam between copy and walk: while this file exists, captures wait in their rings.
    const char *hold_path = worker->channel->recording->settings.test_hold_path;
    bool is_held =
        *hold_path && recorder_has_stream(worker->recorder) && access(hold_path, F_OK) == 0;
    pass_on_reapings(worker);
    bool has_stranger_run = strangers_visit(&worker->strangers, STRANGERS_IF_DUE);
    return drain_round(worker->channel, worker->recorder, is_held) || has_stranger_run;
}

static void report_unsampled_threads(struct worker *worker) {
    if (worker->has_reported_unsampled ||
        atomic_load(&worker->channel->sampling->counts.unsampled_threads) == 0)
        return;
    worker->has_reported_unsampled = true;
    recorder_add_notice(worker->recorder, LOG_NOTICE_THREADS_UNSAMPLED,
                        "some threads got no timer or no memory for samples; raise the limits on "
                        "pending signals (ulimit -i) and address space (ulimit -v)");
}

static void report_refused_heap(struct worker *worker) {
    const struct channel *channel = worker->channel;
    if (worker->has_reported_heap || !(channel->recording->settings.modes & MODE_HEAP) ||
        !atomic_load(&channel->sampling->heap.is_refused))
        return;
    worker->has_reported_heap = true;
    recorder_add_notice(
        worker->recorder, LOG_NOTICE_OTHER,
        "the heap is not recorded: memory was short, a signal handler forked in the midst of an "
        "allocation, or a policy such as "
        "MemoryDenyWriteExecute kept the allocator's symbols from being redirected");
}

static void report_refused_locks(struct worker *worker) {
    const struct channel *channel = worker->channel;
    if (worker->has_reported_locks || !(channel->recording->settings.modes & MODE_LOCKS) ||
        atomic_load(&channel->sampling->lock_hooks) != LOCK_HOOKS_REFUSED)
        return;
    worker->has_reported_locks = true;
    recorder_add_notice(worker->recorder, LOG_NOTICE_OTHER,
                        "waits for locks are only glimpsed, and have no holders: a policy such as "
                        "MemoryDenyWriteExecute kept libc's symbols from being redirected");
}

static void report_unreadable_memory(struct worker *worker) {
    if (worker->has_reported_memory || worker->own.reader.way != READ_NOT_AT_ALL)
        return;
    worker->has_reported_memory = true;
    recorder_add_notice(
        worker->recorder, LOG_NOTICE_OTHER,
        "stacks are cut short or have no names, because the profiler could not read "
        "the program's memory; let its seccomp filter allow process_vm_readv");
}

void streams_flush(struct worker *worker) {
    if (!worker->has_reported_go && atomic_load(&worker->channel->sampling->has_go)) {
        worker->has_reported_go = true;
        recorder_add_property(worker->recorder, "runtime", "go");
    }
    split_logs_report(worker, false);
    report_unsampled_threads(worker);
    report_refused_heap(worker);
    report_refused_locks(worker);
    report_unreadable_memory(worker);
    recorder_flush(worker->recorder);
}

void streams_end(struct worker *worker, enum log_end reason, const char *notice) {
    strangers_visit(&worker->strangers, STRANGERS_LAST);
    streams_drain(worker);
    // A fork that only calls exec leaves no stream. The next program counts its time as start-up.
    bool is_needless = reason == LOG_END_EXEC && worker->channel->host->is_forked && !notice &&
                       !recorder_has_content(worker->recorder);
    if (!is_needless) {
        split_logs_report(worker, true);
        report_unsampled_threads(worker);
        report_refused_heap(worker);
        report_refused_locks(worker);
        clocks_explain_all(worker->channel->sampling);
        recorder_end_stream(worker->recorder, reason, notice);
    }
    worker->channel->recording->logged_cpu_ns = recorder_logged_cpu_ns(worker->recorder);
    log_file_finish(&worker->log);
}

void streams_close(struct worker *worker, enum log_end reason) {
    streams_end(worker, reason, NULL);
    recorder_close_stream(worker->recorder);
    strangers_release(&worker->strangers);
    log_file_close(&worker->log);
}

void streams_rotate_if_due(struct worker *worker) {
    if (!recorder_has_stream(worker->recorder) || now_ns() < worker->log.window.end_ns)
        return;
    struct log_opening next;
    if (worker->log.need != LOG_NEEDS_NOTHING) // the old window's, if that was put off
        log_file_open_now(&worker->log);
    log_file_deliver(&worker->log);
    const char *problem = log_file_open_next(&worker->log, &next);
    if (problem) {
        char text[MESSAGE_BYTES];
        snprintf(text, sizeof text,
                 "%s could not open the next window's log (%s), so it kept writing this one",
                 worker->channel->host->program.name, problem);
        recorder_add_notice(worker->recorder, LOG_NOTICE_OTHER, text);
        return;
    }
    streams_end(worker, LOG_END_ROTATED, NULL);
    log_file_turn(&worker->log, &next);
    streams_open(worker, STREAM_FROM_LAST_STREAM);
}

void streams_leave_last_words(struct worker *worker) {
    struct line *line = worker->channel->line;
    streams_drain(worker);
    size_t bytes = recorder_prepare_end(
        worker->recorder,
        "after the program changed its privileges or namespaces the profiler's thread could not "
        "start again, so recording ended there",
        line->last_words, sizeof line->last_words);
    log_file_deliver(&worker->log);
    line->last_words_bytes = log_file_has_backlog(&worker->log) ? 0 : bytes;
}
