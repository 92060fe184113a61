#include "top/children.h"

#include "profile/model/profile.h"
#include "profile/read/fields.h"

static void explain(struct children *children, struct ending *ending, uint64_t total_ns) {
    children->explained_ns =
        lesser(children->explained_ns + excess(total_ns, ending->explained_ns), FIELD_MOST_NS);
    ending->explained_ns = greater(ending->explained_ns, total_ns);
}

void children_note_end(struct children *children, const struct lineage *lineage, bool has_exited) {
    struct ending *ending = &children->endings[lineage->pid % KEPT_ENDINGS];
    if (ending->pid != lineage->pid || ending->key != lineage->key)
        *ending = (struct ending){.pid = lineage->pid, .key = lineage->key};
    ending->has_exited = has_exited;
    explain(children, ending, lineage->total_ns + (has_exited ? TEARDOWN_NS : 0));
}

void children_note_reaping(struct children *children, uint32_t pid, uint64_t cpu_ns) {
    struct ending *ending = &children->endings[pid % KEPT_ENDINGS];
    if (ending->pid == pid && ending->has_exited)
        explain(children, ending, cpu_ns);
}

uint64_t children_settle(struct children *children, struct lineage *parent) {
    uint64_t rest_ns = excess(parent->pending_ns, children->explained_ns);
    children->explained_ns = excess(children->explained_ns, parent->pending_ns);
    parent->pending_ns = 0;
    return rest_ns;
}
