#include "outside/intake.h"

#include <stdlib.h>
#include <sys/param.h>

#include "outside/attachment.h"
#include "outside/process/now.h"
#include "outside/sampling/deferral.h"
#include "outside/sampling/delivery.h"
#include "outside/sampling/samples.h"

// A new child has inherited its events. A sample from before an exec is of a program that is gone.
static struct remote *remote_for(struct session *session, const struct ring_record *record) {
    struct member *member = family_find(&session->family, record->pid);
    if (member && (member->remote || member->is_lent))
        return member->remote;
    if (record->kind != RING_SAMPLE || rings_foresee_exec(&session->rings, record->pid))
        return NULL;
    if (!member && session->rings.reaches_children &&
        (member = family_add(&session->family, record->pid)))
        member->has_events = true;
    if (!member)
        return NULL;
    family_judge(member);
    attachment_begin(session, member);
    return member->remote;
}

static void take_sample(struct session *session, struct remote *remote, struct thread *thread,
                        const struct ring_record *record) {
    const struct perf_record *sample = &record->sample;
    struct sighting_of_thread seen = {
        sample->monotonic_ns, session->rings.period_ns, sample->registers,
        sample->is_in_kernel, sample->may_be_fault,     sample->stack,
        sample->stack_bytes,  sample->is_stack_cut,     sample->chain};
    if (deferral_keep(remote, thread, &seen, record))
        return;
    struct sample_event *event = samples_make(remote, thread, &seen, &session->wants_prompt_rings);
    if (!event)
        return;
    delivery_add(remote, thread, event, record->kernel_frames, record->kernel_count);
    free(event);
}

// The kernel does not say whose the lost samples were, so this thread takes at most what it lacks.
static void take_loss(const struct session *session, struct remote *remote, struct thread *thread,
                      const struct ring_record *record) {
    thread_read_clock(&remote->threads, thread);
    uint64_t period_ns = session->rings.period_ns;
    uint64_t count = MIN(record->sample.lost_count, thread_gap_ns(thread) / period_ns);
    struct loss_event loss = {
        {record->sample.monotonic_ns, EVENT_LOST_SAMPLES, 0}, count, count * period_ns};
    if (count == 0 || !thread_is_admitted(&thread->facts, remote->settings))
        return;
    thread->explained_ns += loss.weight;
    recorder_add_event(remote->recorder, thread->recorded, &loss.head);
}

static void take(void *context, const struct ring_record *record, size_t ring) {
    struct session *session = context;
    struct remote *remote = remote_for(session, record);
    if (!remote)
        return;
    uint64_t at_ns = record->sample.monotonic_ns;
    delivery_catch_up(remote, at_ns);
    if (record->kind == RING_CODE_FILE) {
        if (at_ns >= remote->space.listed_ns)
            space_expect_mappings(&remote->space);
        return;
    }
    if (record->kind == RING_EXEC) {
        if (at_ns > remote->opened_ns)
            attachment_end(session, family_find(&session->family, record->pid), LOG_END_EXEC);
        return;
    }
    struct thread *thread = at_ns < remote->opened_ns && remote->counts_from_now
                                ? NULL
                                : threads_get(&remote->threads, record->tid);
    if (!thread)
        return;
    if (record->kind == RING_LOSS) {
        take_loss(session, remote, thread, record);
        return;
    }
    if (!thread->event_ids[ring])
        thread->event_ids[ring] = record->event_id;
    if (thread->event_ids[ring] == record->event_id)
        take_sample(session, remote, thread, record);
}

void intake_drain(struct session *session) {
    rings_drain(&session->rings, take, session);
    if (session->wants_prompt_rings)
        rings_become_prompt(&session->rings);
    FOR_EACH_RECORDED(member, session)
        delivery_catch_up(member->remote, UINT64_MAX);
}
