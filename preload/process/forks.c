#include "process/forks.h"

#include <sched.h>

#include "channel/clocks.h"
#include "channel/identity.h"
#include "heap/ledger.h"
#include "locks/install.h"
#include "process/brief.h"
#include "process/endings.h"
#include "process/parked_log.h"
#include "process/rights.h"
#include "process/run.h"
#include "sampler/next.h"
#include "sampler/presence.h"

// A bit for each fork in progress on this thread, set when that fork holds the worker's gate.
static __thread unsigned forks_with_gate __attribute__((tls_model("initial-exec")));

static __thread bool exits_after_fork __attribute__((tls_model("initial-exec")));

void forks_expect_parent_exit(bool is_expected) { exits_after_fork = is_expected; }

static __thread bool is_count_due __attribute__((tls_model("initial-exec")));

bool forks_is_count_due(void) { return is_count_due; }
void forks_note_count(void) { is_count_due = false; }

// A child starts its worker from what this image's first one learns as it starts. While the gate is
// held, no tick sends for that.
static bool acquire_gate(void) {
    static _Atomic bool has_started;
    if (presence_phase() == PHASE_UNATTENDED && lock_acquire(&sampling.gate)) {
        if (presence_phase() == PHASE_UNATTENDED)
            return true;
        lock_release(&sampling.gate);
    }
    if (!atomic_load(&has_started)) {
        struct turn turn = worker_link_take_turn(PATIENCE_BRIEF_MS);
        worker_link_await(turn);
        atomic_store(&has_started, turn.is_granted && atomic_load(&launch.stage) == LAUNCH_DONE);
        worker_link_end_turn(turn);
        if (!turn.is_granted)
            return false;
    }
    return lock_acquire(&sampling.gate);
}

static void before_fork(void) {
    bool has_gate = presence_is_active() && acquire_gate();
    forks_with_gate = forks_with_gate << 1 | has_gate;
}

static bool finish_fork(void) {
    bool had_gate = forks_with_gate & 1;
    forks_with_gate >>= 1;
    return had_gate;
}

static void after_fork_in_parent(void) {
    is_count_due = true;
    if (finish_fork() && lock_is_mine(&sampling.gate))
        lock_release(&sampling.gate);
    if (presence_phase() == PHASE_UNATTENDED && sampling_has_waiting_captures(&sampling))
        worker_link_summon(); // which the tick could not
    if (exits_after_fork)
        endings_expect_exit();
}

static void become_new_process(void) {
    host.process = (struct process_facts){.pid = sys_process_id(),
                                          .parent_pid = host.process.pid,
                                          .key = random_id(),
                                          .start_ns = sys_clock_ns(CLOCK_MONOTONIC)};
    host.is_forked = true;
    atomic_store(&host.setup_cpu_ns, 0);
    recording.role = (struct role){0};
    recording.logged_cpu_ns = 0;
    // A thread that was unloading a library is gone.
    atomic_store(&frame_rules.unloads_ended, atomic_load(&frame_rules.unloads_begun));
}

static void start_worker(int parked_log) {
    struct turn turn = worker_link_take_turn(PATIENCE_BRIEF_MS);
    if (worker_link_start(turn, parked_log) && (parked_log < 0 || worker_link_await(turn)))
        clocks_start_all(&sampling);
    parked_log_close_if_needless();
    worker_link_end_turn(turn);
}

static void after_fork_in_child(void) {
    bool had_gate = finish_fork();
    if (!presence_is_installed())
        return;
    if (!had_gate || !lifecycle_move(&sampling.lifecycle, MOVE_FORK)) {
        sampler_withdraw_from_child();
        return;
    }
    // No handler may find the child half made.
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS & ~SIGNAL_BIT(SIGPROF));
    become_new_process();
    run_after_fork();
    rights_after_fork();
    worker_link_after_fork();
    ledger_after_fork();
    locks_after_fork();
    sampler_after_fork(mask);

    int parked_log = parked_log_descriptor();
    if (parked_log < 0 && brief_may_begin_alone())
        brief_begin_alone();
    else
        start_worker(parked_log);
    sys_change_mask(SIG_SETMASK, mask & ~(this_thread.slot ? SIGNAL_BIT(SIGPROF) : 0));
}

void forks_follow_in(__typeof__(&__register_atfork) register_handlers) {
    register_handlers(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}

void forks_follow(void) {
    static atomic_flag is_registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_registered))
        forks_follow_in(NEXT(__register_atfork));
}

bool forks_may_follow(uint64_t clone_flags) {
    const uint64_t harmless =
        CSIGNAL | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_PIDFD;
    // A thread that we do not know may be using another's TLS.
    return !(clone_flags & ~harmless) && presence_is_active() && this_thread.slot &&
           atomic_load(&this_thread.slot->facts.tid) == sys_thread_id();
}

bool forks_begin_bare(uint64_t clone_flags) {
    if (!forks_may_follow(clone_flags))
        return false;
    before_fork();
    return true;
}

void forks_end_bare(bool is_child) {
    int saved_errno = errno;
    if (is_child)
        after_fork_in_child();
    else
        after_fork_in_parent();
    errno = saved_errno;
}
