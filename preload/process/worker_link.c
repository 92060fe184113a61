#include "process/worker_link.h"

#include "sampler/presence.h"
#include "sampler/signal/handler.h"
#include "sampler/signal/say.h"

// A thread that was cancelled during its turn would keep the line for good.
#define CANCELLATION_SIGNAL SIGNAL_BIT(32)

static _Atomic bool is_loaded;

// A fork makes this anew.
static struct link {
    struct lock turns;
    bool is_stuck;            // the posted request has outlasted our patience once already
    uint64_t awaited_call_ns; // the start of the worker's last call on the log that we waited for
    bool was_born_in_hang;
    bool was_put_off; // and no turn has been taken since

    // The worker's users and groups. Once the host has set a file-system id apart, a call that
    // changes none of these may still reset that.
    _Atomic bool knows_ids;
    bool has_file_ids;
    bool has_missed_ids; // so only a new worker can catch up
    _Atomic uint32_t ids[IDS_GROUP + 1][ID_TRIPLE];
} link_state;

void worker_link_connect(void) { atomic_store(&is_loaded, true); }

// How long the worker has been opening or writing the log, if it is.
static uint64_t log_call_ns(uint64_t start_ns) {
    return start_ns ? sys_clock_ns(CLOCK_MONOTONIC) - start_ns : 0;
}

bool worker_link_is_held_up(void) {
    return log_call_ns(atomic_load(&line.log_call_start_ns)) >= PATIENCE_BRIEF_MS * MILLISECOND_NS;
}

enum log_patience worker_link_patience_at_end(void) {
    return link_state.was_born_in_hang ? PATIENCE_BRIEF_MS : PATIENCE_FULL_MS;
}

void worker_link_after_fork(void) {
    link_state = (struct link){.was_born_in_hang = worker_link_is_held_up(),
                               .has_file_ids = link_state.has_file_ids};
    atomic_store(&line.log_call_start_ns, 0);
    atomic_store(&line.state, LINE_NO_WORKER);
    line.last_words_bytes = 0;
    atomic_store(&launch.tid, 0);
}

static void note_ids(const struct ids *ids) {
    for (size_t i = 0; ids->kind <= IDS_GROUP && i < ID_TRIPLE; i++)
        atomic_store_explicit(&link_state.ids[ids->kind][i], ids->values[i], memory_order_relaxed);
}

// A new worker has the ids of the thread that starts it.
static void note_own_ids(void) {
    link_state.has_missed_ids = false;
    bool is_known = !link_state.has_file_ids && !(atomic_load(&host.avoided_calls) & AVOID_IDS);
    for (enum id_kind kind = IDS_USER; is_known && kind <= IDS_GROUP; kind++)
        if ((is_known = ids_read(kind, &line.ids)))
            note_ids(&line.ids);
    atomic_store(&link_state.knows_ids, is_known);
}

void worker_link_put_off(void) {
    link_state.was_put_off = true;
    summons_put_off();
}

// A tick may have sent for the worker already. Ids change only after a turn, so it has ours.
static void catch_up(void) {
    link_state.was_put_off = false;
    if (presence_phase() == PHASE_UNATTENDED)
        summons_send(-1);
    if (presence_phase() == PHASE_ACTIVE)
        note_own_ids();
}

struct turn worker_link_take_turn(enum log_patience patience) {
    // A handler that interrupted a fork cannot be served: the worker is waiting for that fork.
    if (!atomic_load(&is_loaded) || lock_is_mine(&sampling.gate))
        return (struct turn){.is_granted = false};
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS | CANCELLATION_SIGNAL);
    if (!lock_acquire(&link_state.turns)) {
        sys_change_mask(SIG_SETMASK, mask);
        return (struct turn){.is_granted = false};
    }
    if (link_state.was_put_off)
        catch_up();
    return (struct turn){true, mask, patience * MILLISECOND_NS};
}

void worker_link_summon(void) {
    if (presence_phase() == PHASE_UNATTENDED && presence_is_active())
        worker_link_end_turn(worker_link_take_turn(PATIENCE_BRIEF_MS));
}

void worker_link_end_turn(struct turn turn) {
    if (!turn.is_granted)
        return;
    lock_release(&link_state.turns);
    sys_change_mask(SIG_SETMASK, turn.mask);
    say_messages(SAY_IF_READY);
}

bool worker_link_start(struct turn turn, int parked_log) {
    if (!turn.is_granted || atomic_load(&line.state) != LINE_NO_WORKER)
        return false;
    note_own_ids();
    return summons_send(parked_log);
}

// A process that was frozen during a write has not been kept waiting by the log, so a call counts
// only once we have waited during it.
static bool is_held_up_by_log(struct turn turn, bool has_waited) {
    uint64_t start_ns = atomic_load(&line.log_call_start_ns);
    if (has_waited)
        link_state.awaited_call_ns = start_ns;
    return start_ns == link_state.awaited_call_ns && log_call_ns(start_ns) >= turn.log_patience_ns;
}

bool worker_link_await(struct turn turn) {
    if (!turn.is_granted)
        return false;
    int waits = link_state.is_stuck ? PATIENCE_WAITS : 0;
    while (atomic_load(&line.state) == LINE_POSTED && waits < PATIENCE_WAITS &&
           !is_held_up_by_log(turn, waits > 0))
        waits += sys_wait(&line.state, LINE_POSTED, PATIENCE_WAIT_NS) == -ETIMEDOUT;
    link_state.is_stuck = waits == PATIENCE_WAITS && atomic_load(&line.state) == LINE_POSTED;
    return atomic_load(&line.state) == LINE_ANSWERED;
}

static bool post(enum request_kind kind, uintptr_t number, const char *text) {
    if ((kind == REQUEST_END || kind == REQUEST_EXIT || kind == REQUEST_STEP_ASIDE) &&
        presence_finds_thread() && this_thread.slot)
        handler_note_thread_name(); // which spares the worker a look into /proc
    size_t length = 0;
    for (; text && text[length] && length < sizeof line.text - 1; length++)
        line.text[length] = text[length];
    line.text[length] = '\0';
    atomic_store(&line.asker, sys_thread_id());
    line.kind = kind;
    line.number = number;
    uint32_t answered = LINE_ANSWERED;
    if (!atomic_compare_exchange_strong(&line.state, &answered, LINE_POSTED))
        return false;
    if (atomic_exchange(&sampling.worker_rest, WORKER_AWAKE) != WORKER_AWAKE)
        sys_wake(&sampling.worker_rest);
    return true;
}

bool worker_link_ask(struct turn turn, enum request_kind kind, uintptr_t number, const char *text) {
    return worker_link_await(turn) && post(kind, number, text) && worker_link_await(turn);
}

bool worker_link_tell(enum request_kind kind, uintptr_t number, const char *text) {
    if (!presence_is_active())
        return false;
    struct turn turn = worker_link_take_turn(PATIENCE_BRIEF_MS);
    bool is_answered = worker_link_ask(turn, kind, number, text);
    worker_link_end_turn(turn);
    return is_answered;
}

bool worker_link_dismiss(struct turn turn, enum request_kind kind, uintptr_t number) {
    worker_link_ask(turn, kind, number, NULL);
    bool is_leaving = turn.is_granted && atomic_load(&line.state) == LINE_NO_WORKER;
    if (is_leaving)
        launch_await_exit(&launch);
    return is_leaving;
}

bool worker_link_has_ids(enum id_kind kind, const uint32_t ids[ID_TRIPLE]) {
    bool has_them = atomic_load_explicit(&link_state.knows_ids, memory_order_relaxed);
    for (size_t i = 0; i < ID_TRIPLE; i++)
        has_them &= ids[i] == UINT32_MAX ||
                    ids[i] == atomic_load_explicit(&link_state.ids[kind][i], memory_order_relaxed);
    return has_them;
}

// Waking this thread again would take longer than the worker does, so it stays awake for a moment.
static bool ask_to_follow_ids(struct turn turn) {
    enum { MOST_YIELDS = 200 };
    if (!post(REQUEST_FOLLOW_IDS, 0, NULL))
        return false;
    for (int i = 0; i < MOST_YIELDS && atomic_load(&line.state) == LINE_POSTED; i++)
        SYS(sched_yield);
    return worker_link_await(turn) && line.result == 0;
}

bool worker_link_pass_on_ids(struct turn turn, enum id_kind kind) {
    if (!turn.is_granted)
        return false;
    link_state.has_file_ids |= kind == IDS_FILE_USER || kind == IDS_FILE_GROUP;
    bool has_followed = !link_state.has_missed_ids &&
                        !(atomic_load(&host.avoided_calls) & AVOID_IDS) &&
                        worker_link_await(turn) && ids_read(kind, &line.ids) &&
                        ((kind <= IDS_GROUP && worker_link_has_ids(kind, line.ids.values)) ||
                         ask_to_follow_ids(turn));
    if (has_followed)
        note_ids(&line.ids);
    link_state.has_missed_ids = !has_followed;
    if (!has_followed || link_state.has_file_ids)
        atomic_store(&link_state.knows_ids, false);
    return has_followed;
}
