#include "worker/requests.h"

#include "recorder/modules/modules.h"
#include "worker/control.h"
#include "worker/descriptors.h"
#include "worker/drain.h"
#include "worker/log/delivery.h"
#include "worker/own_filters.h"
#include "worker/split_logs.h"
#include "worker/streams.h"

static void take_chunk(void *log, const uint8_t *chunk, size_t bytes) {
    log_file_queue(log, chunk, bytes);
}

static void take_trace(void *log, const char *text) {
    CHANNEL_TRACE(((struct log_file *)log)->channel, "%s", text);
}

// What the recorder has learnt of the modules holds in a forked child too.
static bool begin_process(struct worker *worker, const struct channel *channel) {
    log_file_deinit(&worker->log);
    strangers_deinit(&worker->strangers);
    *worker = (struct worker){.channel = channel,
                              .recorder = worker->recorder,
                              .tree = worker->tree,
                              .process_key = channel->host->process.key,
                              .perf.channel = channel};
    own_target_init(&worker->own, channel);
    log_file_init(&worker->log, channel);
    if (worker->recorder) {
        recorder_follow_fork(worker->recorder);
        return true;
    }
    worker->recorder =
        recorder_create(&worker->own.target, (struct sink){&worker->log, take_chunk, take_trace},
                        &channel->recording->settings);
    return worker->recorder != NULL;
}

static bool give_up(const struct channel *channel, const char *why) {
    if (why && channel->recording->role.begins_run)
        messages_tell(channel->messages, "%s; the program runs unprofiled", why);
    lifecycle_move(&channel->sampling->lifecycle, MOVE_FAIL);
    return false;
}

static bool arrive(struct worker *worker, const struct channel *channel) {
    const struct line *request = channel->line;
    bool may_unshare = !(atomic_load(&channel->host->avoided_calls) & AVOID_UNSHARE);
    if (!descriptors_isolate(request->parked_log, may_unshare))
        return give_up(channel, "neither close_range nor unshare is allowed here");
    own_filters_review(channel);
    bool is_new_process = worker->process_key != channel->host->process.key;
    if (is_new_process && !begin_process(worker, channel))
        return give_up(channel, "memory is short");
    if (is_new_process)
        strangers_init(&worker->strangers, channel, worker->recorder, &worker->own.target,
                       &worker->perf);
    own_target_adopt_thread(&worker->own);
    log_file_adopt_thread(&worker->log, request->parked_log);
    recorder_forget_descriptors(worker->recorder);
    perf_events_check_policy(&worker->perf);

    bool was_stranded = !is_new_process && request->number;
    if (was_stranded) { // the host has ended the stream, and freed slots by itself
        recorder_close_stream(worker->recorder);
        strangers_release(&worker->strangers);
        recorder_forget_threads(worker->recorder);
        drain_forget_threads(channel->sampling);
        streams_drain(worker);
    }
    if (is_new_process && channel->recording->role.begins_run &&
        !log_file_choose_pattern(&worker->log))
        return give_up(channel, NULL);
    bool is_running = lifecycle_recording(&channel->sampling->lifecycle) == RECORDING_RUNNING;
    if (is_new_process && is_running)
        log_file_open_first(&worker->log);
    if (is_new_process && channel->recording->role.begins_run)
        channel->recording->has_plain_log = is_running && log_file_is_plain(&worker->log);
    if (is_new_process && !channel->host->is_forked) // by now the run's id is settled
        tree_init(&worker->tree, channel);
    if (!is_running)
        return true;
    if (is_new_process || was_stranded)
        streams_open(worker, is_new_process ? STREAM_FROM_PROGRAM_START : STREAM_FROM_NOW);
    return true;
}

static void step_aside(struct worker *worker, bool is_log_out_of_reach) {
    struct lifecycle *lifecycle = &worker->channel->sampling->lifecycle;
    worker->channel->line->last_words_bytes = 0;
    if (lifecycle_phase(lifecycle) == PHASE_EXITED)
        return;
    if (is_log_out_of_reach && recorder_has_stream(worker->recorder)) {
        streams_end(worker, LOG_END_STOPPED,
                    log_file_is_in_place(&worker->log)
                        ? "the program closed the log's descriptor after giving up access to it, "
                          "so recording ended there"
                        : "the log had been moved or deleted when the program changed its "
                          "privileges or namespaces, so recording ended there");
        lifecycle_move(lifecycle, MOVE_FAIL);
    } else {
        streams_leave_last_words(worker);
        lifecycle_move(lifecycle, MOVE_STEP_ASIDE);
    }
}

bool requests_serve(struct worker *worker, const struct channel *channel) {
    struct line *request = channel->line;
    struct lifecycle *lifecycle = &channel->sampling->lifecycle;
    bool is_active = lifecycle_phase(lifecycle) == PHASE_ACTIVE;
    switch (request->kind) {
    case REQUEST_ARRIVE:
        return arrive(worker, channel);
    case REQUEST_FIND_LOG:
        log_file_find(&worker->log, is_active, request->text);
        split_logs_note_preparation(worker);
        break;
    case REQUEST_STEP_ASIDE:
        step_aside(worker, request->number);
        return false;
    case REQUEST_END:
    case REQUEST_EXIT:
        if (lifecycle_move(lifecycle, request->kind == REQUEST_END ? MOVE_END : MOVE_EXIT))
            streams_end(worker, (enum log_end)request->number,
                        *request->text ? request->text : NULL);
        break;
    case REQUEST_REOPEN:
        lifecycle_move(lifecycle, MOVE_REOPEN);
        break;
    case REQUEST_LEAVE:
        return false;
    case REQUEST_FOLLOW_IDS:
        if (is_active && (atomic_load(&channel->recording->counts_waits) ||
                          (channel->recording->settings.modes & MODE_LOCKS))) {
            streams_drain(worker); // which brings in the threads that are new
            recorder_expect_fewer_rights(worker->recorder);
        }
        request->result = ids_assume(&request->ids) ? 0 : -EPERM;
        perf_events_check_owner(&worker->perf);
        break;
    case REQUEST_EXPECT_MODULE:
        modules_expect(recorder_modules(worker->recorder), request->text);
        break;
    case REQUEST_PIN_MODULES:
        strangers_visit(&worker->strangers, STRANGERS_NOW);
        modules_pin(recorder_modules(worker->recorder), request->number);
        break;
    case REQUEST_RETIRE_MODULES:
        strangers_visit(&worker->strangers, STRANGERS_NOW);
        modules_retire(recorder_modules(worker->recorder), (loader_check *)request->number);
        // While captures wait, the next dlclose cannot tell where they lie, and would ask too.
        if (request->number && sampling_has_waiting_captures(channel->sampling))
            atomic_store(&channel->sampling->has_urgent_news, true);
        break;
    case REQUEST_START:
    case REQUEST_STOP:
    case REQUEST_PAUSE:
    case REQUEST_RESUME:
        request->result = is_active ? control_serve(worker, request) : -ENOSYS;
        break;
    }
    return true;
}
