#include "recorder/wall/wait_subjects.h"

#include <string.h>
#include <sys/param.h>

enum {
    STILL_TIME_PER_RENEWAL = 4,
    ROUNDS_PER_SEARCH = 16,
    // Beyond this, it is better to leave subjects unidentified than to look at threads less often.
    MOST_UNPAID_NS = ROUNDS_PER_SEARCH * 250000,
};

void wait_subjects_deinit(struct wait_subjects *self) { subjects_destroy(self->subjects); }

static bool identify(struct wait_subjects *self, const struct system_call *call,
                     const struct thread_facts *thread, uint64_t cpu_ns) {
    const struct target *target = self->table->stream->target;
    if (!self->subjects)
        self->subjects = subjects_create(target);
    self->fingerprint =
        self->subjects ? subjects_identify(self->subjects, atomic_load(&thread->tid), call) : 0;
    return self->fingerprint == 0 || target_cpu_ns_of(target, thread) == cpu_ns;
}

bool wait_subjects_identify(struct wait_subjects *self, const struct blocked_stack *room,
                            const struct thread_facts *thread, uint64_t cpu_ns) {
    return identify(self, &room->call, thread, cpu_ns);
}

static struct named_subject find_name(struct wait_subjects *self, struct subject_notes *notes,
                                      uint64_t still_ns) {
    if (self->stream_id != self->table->stream->identity.id)
        subjects_forget_names(self->subjects);
    self->stream_id = self->table->stream->identity.id;
    struct named_subject named = subjects_name(self->subjects);
    notes->renewal_ns = named.may_change ? still_ns + still_ns / STILL_TIME_PER_RENEWAL + 1 : 0;
    return named;
}

static uint32_t extend(struct wait_subjects *self, uint32_t stack, const char *text) {
    struct label_name name = {.text = text, .name_bytes = strlen(text), .flags = LOG_LABEL_SUBJECT};
    return stack_table_extend(self->table, stack, stack_table_label(self->table, &name, 0));
}

uint32_t wait_subjects_add(struct wait_subjects *self, struct subject_notes *notes,
                           const struct blocked_stack *room, uint32_t stack) {
    *notes = (struct subject_notes){
        .call = room->call, .fingerprint = self->fingerprint, .bare_stack = stack};
    return notes->fingerprint ? extend(self, stack, find_name(self, notes, 0).text) : stack;
}

uint32_t wait_subjects_renew(struct wait_subjects *self, struct subject_notes *notes,
                             const struct thread_facts *thread, uint64_t cpu_ns, uint64_t still_ns,
                             uint32_t stack) {
    if (notes->renewal_ns == 0 || still_ns < notes->renewal_ns)
        return stack;
    // Another thread may have closed the descriptor, while this one still waits for the old file.
    notes->renewal_ns = 0;
    if (!identify(self, &notes->call, thread, cpu_ns) || self->fingerprint != notes->fingerprint)
        return stack;
    struct named_subject named = find_name(self, notes, still_ns);
    // If the wait has just ended, there may be another child by now.
    bool is_better =
        !named.is_vague && target_cpu_ns_of(self->table->stream->target, thread) == cpu_ns;
    return is_better ? extend(self, notes->bare_stack, named.text) : stack;
}

uint64_t wait_subjects_even_out(struct wait_subjects *self, uint64_t work_ns) {
    uint64_t search_ns =
        self->subjects ? subjects_search_ns(self->subjects) - self->noted_search_ns : 0;
    self->noted_search_ns += search_ns;
    self->unpaid_search_ns = MIN(self->unpaid_search_ns + search_ns, MOST_UNPAID_NS);
    uint64_t paid_ns = self->unpaid_search_ns / ROUNDS_PER_SEARCH;
    self->unpaid_search_ns -= paid_ns;
    return work_ns - MIN(work_ns, search_ns) + paid_ns;
}
