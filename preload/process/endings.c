#include "process/endings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unwind.h>

#include "libprof/log_format.h"
#include "process/brief.h"
#include "process/parked_log.h"
#include "process/rights.h"
#include "process/run.h"
#include "sampler/presence.h"
#include "sampler/signal/say.h"
#include "sampler/threads.h"

static void say_last_words(bool has_ended_stream) {
    static const char lost[] =
        "libprof: the log is not taking data, so the end of this process's profile is lost\n";
    say_messages(SAY_PATIENTLY);
    if (!has_ended_stream && worker_link_is_held_up())
        say_line(lost, sizeof lost - 1, SAY_PATIENTLY);
}

static void end_stream(enum request_kind kind) {
    if (!presence_is_active())
        return;
    // This may be a signal handler that interrupted a fork, or a call that sent the worker away.
    if (lock_is_mine(&sampling.gate))
        lock_release(&sampling.gate);
    if (kind == REQUEST_EXIT && brief_end_alone())
        return;
    struct turn turn = worker_link_take_turn(worker_link_patience_at_end());
    if (lifecycle_phase(&sampling.lifecycle) == PHASE_AWAY)
        rights_recall_worker(turn);
    bool has_ended = worker_link_ask(turn, kind, LOG_END_EXIT, NULL);
    worker_link_end_turn(turn);
    say_last_words(has_ended);
}

void endings_exit(void) { end_stream(REQUEST_EXIT); }
void endings_expect_exit(void) { end_stream(REQUEST_END); }
void endings_reopen(void) { worker_link_tell(REQUEST_REOPEN, 0, NULL); }

static bool knows_other_threads(void) {
    FOR_EACH_SLOT(slot, &sampling.slots)
        if (atomic_load(&slot->state) != SLOT_FREE && atomic_load(&slot->state) != SLOT_ENDED)
            return true;
    return atomic_load(&sampling.counts.unsampled_threads) > 0;
}

// A child begins with one thread, so it needs no /proc, which also shows an emulator's threads.
// Otherwise the folder has a link for each thread, and two more.
static bool is_alone_with_worker(void) {
    if (host.is_forked && !knows_other_threads())
        return true;
    struct statx folder;
    folder.stx_nlink = 0;
    SYS(statx, AT_FDCWD, "/proc/self/task", 0, STATX_NLINK, &folder);
    return folder.stx_nlink == 4;
}

// The worker would notice by itself, but the parent would have to wait for that.
static void leave_before_last_thread(void) {
    endings_exit();
    struct turn turn = worker_link_take_turn(PATIENCE_BRIEF_MS);
    worker_link_dismiss(turn, REQUEST_LEAVE, 0);
    worker_link_end_turn(turn);
}

void endings_exit_thread(int status) {
    if (!presence_is_active())
        return;
    worker_link_summon();
    if (presence_finds_thread())
        threads_leave();
    if (presence_phase() == PHASE_ACTIVE && is_alone_with_worker())
        leave_before_last_thread();
    atomic_store(&sampling.counts.raw_exit_status, (status & 0xff) + 1);
    sampling_wake_worker(&sampling, WORKER_NAPPING);
}

static void end_for_exec(struct turn turn, char *const *environment, struct exec_attempt *attempt) {
    parked_log_close_if_needless();
    const char *notice = parked_log_descriptor() >= 0
                             ? "this process called exec after it had given up access to the log, "
                               "or the log had been moved, so the next program is not recorded"
                             : NULL;
    attempt->has_ended_stream = worker_link_ask(turn, REQUEST_END, LOG_END_EXEC, notice);
    if (lifecycle_phase(&sampling.lifecycle) == PHASE_FAILED && recording.role.is_first_of_run)
        run_set_standing(RUN_FAILED);
    attempt->run_entry = run_entry_for_next_image(environment);
}

struct exec_attempt endings_before_exec(char *const *environment) {
    struct exec_attempt attempt = {.has_ended_stream = false};
    // The clocks stop first, since a tick would start a worker just for the exec to kill it.
    bool is_unattended = presence_phase() == PHASE_UNATTENDED && presence_is_active();
    if (is_unattended)
        attempt.inheritance = sampler_before_exec();
    if (is_unattended && brief_is_uneventful()) {
        attempt.run_entry = run_entry_for_next_image(environment);
    } else if (presence_is_active()) {
        struct turn turn = worker_link_take_turn(worker_link_patience_at_end());
        if (turn.is_granted)
            end_for_exec(turn, environment, &attempt);
        worker_link_end_turn(turn);
        say_last_words(attempt.has_ended_stream);
    }
    if (!attempt.run_entry)
        attempt.run_entry = run_entry_for_child(environment);
    if (!is_unattended)
        attempt.inheritance = sampler_before_exec();
    return attempt;
}

void endings_after_failed_exec(struct exec_attempt attempt) {
    int saved_errno = errno;
    sampler_take_back(attempt.inheritance);
    if (attempt.has_ended_stream)
        endings_reopen();
    errno = saved_errno;
}

static _Unwind_Reason_Code stop_walk(struct _Unwind_Context *context, void *unused) {
    (void)context;
    (void)unused;
    return _URC_END_OF_STACK;
}

void endings_seal(const char *reason) {
    if (presence_phase() == PHASE_ABSENT || (presence_is_foreign() && !presence_has_own_memory()))
        return;
    run_set_standing(RUN_SEALED);
    // The first walk makes a system call, which prof_backtrace must not.
    _Unwind_Backtrace(stop_walk, NULL);
    if (presence_is_foreign())
        sampler_withdraw_from_child();
    if (!presence_is_active())
        return;
    struct turn turn = worker_link_take_turn(PATIENCE_FULL_MS);
    bool has_ended = worker_link_ask(turn, REQUEST_EXIT, LOG_END_STOPPED, reason);
    worker_link_dismiss(turn, REQUEST_LEAVE, 0);
    lifecycle_move(&sampling.lifecycle, MOVE_FAIL);
    parked_log_close();
    worker_link_end_turn(turn);
    say_last_words(has_ended);
    sampler_withdraw();
}
