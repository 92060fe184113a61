#include "worker/tree.h"

#include <unistd.h>

#include "channel/now.h"
#include "common/proc.h"

// Just over the time between flushes, so that a busy worker does not wake for this.
#define LOOK_INTERVAL_NS (100 * MILLISECOND_NS)

enum { MOST_GENERATIONS = 64 };

// Each child of a static command begins the run too, but does not stand for all of it.
static bool is_head_of_run(const struct tree *tree, const struct channel *channel) {
    uint64_t parent = tree->board->commands_parent;
    return channel->recording->role.is_first_of_run &&
           (!parent || parent == (uint64_t)channel->host->process.parent_pid);
}

void tree_init(struct tree *tree, const struct channel *channel) {
    struct recording *recording = channel->recording;
    bool may_share = !(atomic_load(&channel->host->avoided_calls) & AVOID_TREE);
    *tree = (struct tree){0};
    if (!recording->settings.toggle)
        return;
    if (may_share && recording->board_id >= 0)
        tree->board = board_join(recording->board_id, recording->run.id);
    if (!tree->board || is_head_of_run(tree, channel))
        tree->head_key = channel->host->process.key;
    if (!tree->board && may_share)
        tree->board = board_make(recording->run.id, &recording->board_id);
    if (!tree->board) {
        recording->board_id = -1;
        tree->board = board_make_nameless(recording->run.id);
    }
}

// This process, and then its ancestors. Returns how many it has found.
static size_t trace_lineage(const struct channel *channel, struct sender *lineage, size_t most) {
    size_t count = 0;
    for (pid_t pid = channel->host->process.pid; pid > 0 && count < most; count++) {
        struct proc_status status;
        if (!proc_status_of(pid, &status))
            status = (struct proc_status){0};
        lineage[count] = (struct sender){(uint64_t)pid, status.start_ticks};
        pid = count == 0 ? getppid() : status.parent;
    }
    return count;
}

static bool is_among(struct sender sender, const struct sender *lineage, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (lineage[i].pid == sender.pid && (lineage[i].start_ticks == sender.start_ticks ||
                                             !lineage[i].start_ticks || !sender.start_ticks))
            return true;
    return false;
}

void tree_post(struct tree *tree, const struct channel *channel, const struct order *order) {
    if (!tree->board)
        return;
    struct posting posting = {*order, .is_for_all = is_head_of_run(tree, channel)};
    trace_lineage(channel, &posting.sender, 1);
    uint64_t count = board_post(tree->board, &posting);
    tree->seen_count += tree->seen_count == count;
}

bool tree_take_order(struct tree *tree, const struct channel *channel, struct order *order) {
    uint64_t count = tree->board ? atomic_load(&tree->board->count) : 0;
    bool is_new_program = !tree->has_looked, has_order = false;
    tree->has_looked = true;
    if (tree->seen_count >= count)
        return false;
    struct sender lineage[MOST_GENERATIONS] = {{0}};
    size_t generations = trace_lineage(channel, lineage, MOST_GENERATIONS);
    struct posting posting;
    while ((is_new_program || !has_order) && board_read(tree->board, &tree->seen_count, &posting)) {
        // An earlier program of this process counts as an ancestor.
        if ((is_new_program || !is_among(posting.sender, lineage, 1)) &&
            (posting.is_for_all || is_among(posting.sender, lineage, generations))) {
            *order = posting.order;
            has_order = true;
        }
    }
    return has_order;
}

uint64_t tree_due_ns(const struct tree *tree, const struct channel *channel) {
    bool has_ancestors = tree->board && tree->head_key != channel->host->process.key;
    return has_ancestors ? now_ns() + LOOK_INTERVAL_NS : UINT64_MAX;
}

struct tree_logs *tree_logs(const struct tree *tree) {
    return tree->board ? &tree->board->logs : NULL;
}
