#include "top/monitor.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/units.h"

// Keys wait for no longer than this while a long log is read.
#define LONGEST_READ_NS (100 * MILLISECOND_NS)

// A busy program writes ten times a second. After a longer silence than this it is idle, and the
// table moves on without it.
#define LONGEST_BUSY_SILENCE_NS (500 * MILLISECOND_NS)

static void attach(struct monitor *self, const char *pids) {
    attachment_start(&self->attachment, self->options, pids);
    tail_init(&self->tail, self->attachment.log, true);
}

void monitor_init(struct monitor *self, const struct options *options) {
    *self = (struct monitor){.options = options};
    self->status.subject = self->subject;
    snprintf(self->subject, sizeof self->subject, "%s%s", options->pids ? "pid " : "",
             options->pids ? options->pids : options->log);
    journal_init(&self->journal, options->window_ns);
    if (options->pids) {
        self->targets = targets_find(options->pids);
        attach(self, options->pids);
    } else {
        tail_init(&self->tail, options->log, false);
    }
}

void monitor_deinit(struct monitor *self) {
    attachment_stop(&self->attachment);
    snapshot_deinit(&self->snapshot);
    feed_deinit(&self->feed);
    journal_clear(&self->journal);
    tail_deinit(&self->tail);
    free(self->targets.items);
}

static void attach_anew(struct monitor *self) {
    char *pids = targets_list_living(&self->targets);
    if (pids[0]) {
        attachment_stop(&self->attachment);
        tail_deinit(&self->tail);
        journal_clear(&self->journal);
        attach(self, pids);
    } else {
        self->attachment.state = RECORDER_DONE;
    }
    free(pids);
}

static void read_own_log(struct monitor *self) {
    struct attachment *attachment = &self->attachment;
    attachment_check(attachment);
    if (attachment->state == RECORDER_OUTGREW)
        attach_anew(self);
    tail_read(&self->tail, &self->journal, LONGEST_READ_NS);
    if (self->tail.phase == PHASE_CATCHING_UP)
        return;
    bool has_begun = journal_has_begun(&self->journal);
    if (attachment->state == RECORDER_FAILED || (attachment->state == RECORDER_DONE && !has_begun))
        attachment_fail(attachment);
    if (attachment->state == RECORDER_DONE)
        self->tail.phase = PHASE_ENDED;
    else
        self->tail.phase = has_begun ? PHASE_LIVE : PHASE_AWAITED;
}

void monitor_read(struct monitor *self) {
    if (self->options->pids)
        read_own_log(self);
    else
        tail_read(&self->tail, &self->journal, LONGEST_READ_NS);
    if (journal_lacks_time(&self->journal) && self->tail.phase != PHASE_CATCHING_UP)
        fail("%s holds no CPU time or wall-clock time; read it with prof-dump, or add cpu to its "
             "mode, as in --mode cpu,heap",
             self->status.subject);
}

struct time_span monitor_span(const struct monitor *self) {
    const struct journal *journal = &self->journal;
    uint64_t end_at_ns = journal->newest_at_ns;
    if (self->tail.phase == PHASE_LIVE)
        end_at_ns += lesser(excess(self->tail.silent_ns, LONGEST_BUSY_SILENCE_NS), FIELD_MOST_NS);
    uint64_t start_at_ns = greater(excess(end_at_ns, self->options->window_ns),
                                   greater(journal->start_at_ns, journal->whole_from_ns));
    return (struct time_span){lesser(start_at_ns, end_at_ns), end_at_ns};
}

static bool may_lack_kernel_time(const struct options *options) {
    return options->pids && geteuid() != 0 &&
           !(options->clock && strcasecmp(options->clock, "timer") == 0);
}

void monitor_refresh(struct monitor *self) {
    const struct tail *tail = &self->tail;
    if (self->options->pids)
        attachment_read_remarks(&self->attachment, self->remarks);
    else
        snprintf(self->subject, sizeof self->subject, "%s", tail->series.path);
    snapshot_deinit(&self->snapshot);
    self->status = (struct status){
        .subject = self->subject,
        .remarks = self->remarks,
        .is_attached = self->options->pids != NULL,
        .may_lack_kernel_time = may_lack_kernel_time(self->options),
        .phase = tail->phase,
        .read_percent =
            (unsigned)(100 * share_of(tail->chunks.read_bytes, greater((uint64_t)tail->file.st_size,
                                                                       tail->chunks.read_bytes))),
        .is_recording = journal_has_open_stream(&self->journal),
        .is_wall = self->journal.modes & 1U << LOG_MODE_WALL,
        .is_cut_short = tail_is_cut_short(tail),
        .has_failed_writer = tail->chunks.has_failed_writer};
    if (tail->phase != PHASE_LIVE && tail->phase != PHASE_ENDED)
        return;
    feed_update(&self->feed, &self->journal);
    snapshot_init(&self->snapshot, &self->feed, &self->journal, monitor_span(self),
                  tail->phase == PHASE_LIVE);
}
