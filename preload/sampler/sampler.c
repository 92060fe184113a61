#include "sampler/sampler.h"

#include <sys/auxv.h>
#include <sys/param.h>

#include "channel/clocks.h"
#include "channel/deferral.h"
#include "channel/pool_memory.h"
#include "sampler/actions.h"
#include "sampler/alternate_stack.h"
#include "sampler/masks.h"
#include "sampler/presence.h"
#include "sampler/signal/host_reset.h"
#include "sampler/signal/host_sigprof.h"
#include "sampler/signal/say.h"
#include "sampler/threads.h"

enum {
    // Time for a handler on another thread to get from its last store to its return.
    HANDLER_EXIT_NS = 1000 * 1000,
};

#define SCARCE_ADDRESS_SPACE_BYTES (UINT64_C(16) << 30)

bool sampler_install(void) {
    struct timespec tick = {0, 0};
    SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    sampling.tick_ns = MAX((uint64_t)tick.tv_nsec, MILLISECOND_NS);
    atomic_store(&sampling.defers_timers, deferral_is_certain());
    sampling.page_bytes = getauxval(AT_PAGESZ);
    alternate_stack_configure(address_space_bytes() < SCARCE_ADDRESS_SPACE_BYTES);
    sampling.holds_sigprof = host_reset_holds_sigprof;
    say_init();
    messages_init(&messages);
    if (!threads_init() || !presence_claim())
        return false;
    lifecycle_move(&sampling.lifecycle, MOVE_INSTALL);
    actions_install();
    return true;
}

void sampler_lend_sigprof(void) {
    if (!presence_is_active())
        return;
    atomic_store(&sampling.is_sigprof_lent, true);
    clocks_stop_all(&sampling);
    actions_withdraw();
}

void sampler_reclaim_sigprof(void) {
    if (!presence_is_active())
        return;
    actions_install();
    atomic_store(&sampling.is_sigprof_lent, false);
    clocks_start_all(&sampling);
}

void sampler_after_fork(signal_set real_mask) {
    bool was_blocked = host_sigprof_is_blocked(real_mask);
    bool is_wiped = presence_has_own_memory(); // by the kernel, and then so is the pool
    presence_claim();
    if (!actions_are_ours()) // a hook that a signal handler reached took the child for foreign
        actions_install();
    messages_init(&messages);
    for (size_t block = 0; !is_wiped && block < sampling.pool.block_count; block++)
        atomic_store(&sampling.pool.claimed[block], 0);
    sampling.gate = (struct lock){0};
    if (atomic_load(&sampling.reapings.added_count))
        sampling.reapings = (struct reapings){0};
    sampling.counts = (struct sampling_counts){0};
    atomic_store(&sampling.is_sigprof_lent, false);
    atomic_store(&sampling.is_sigprof_taken, false);
    threads_after_fork();
    host_sigprof_show_blocked(was_blocked, real_mask);
}

// A handler sets its flag and then reads what it may do; the caller does the reverse.
void sampler_await_other_handlers(void) {
    bool has_other_threads = false;
    FOR_EACH_SLOT(slot, &sampling.slots) {
        if (slot == this_thread.slot || atomic_load(&slot->state) != SLOT_LIVE)
            continue;
        has_other_threads = true;
        for (int i = 0; i < PATIENCE_WAITS && slot_is_busy(slot); i++)
            sys_sleep(HANDLER_EXIT_NS);
    }
    if (has_other_threads)
        sys_sleep(HANDLER_EXIT_NS);
}

void sampler_withdraw(void) {
    lifecycle_move(&sampling.lifecycle, MOVE_FAIL);
    clocks_stop_all(&sampling);
    masks_hand_back();
    this_thread.mask.blocks_sigprof = false;
    lifecycle_move(&sampling.lifecycle, MOVE_WITHDRAW);
    actions_withdraw();
    alternate_stack_step_back();
    host_sigprof_hand_back_held();
    sampler_await_other_handlers();
}

void sampler_withdraw_from_child(void) {
    masks_settle_foreign_child();
    this_thread.mask.blocks_sigprof = false;
    this_thread.slot = NULL;
    lifecycle_move(&sampling.lifecycle, MOVE_WITHDRAW);
    alternate_stack_step_back();
}

struct inheritance sampler_before_spawn(void) {
    struct inheritance inheritance = {.has_ignored_toggle = actions_hand_back_toggle()};
    masks_settle_foreign_child();
    if (presence_phase() == PHASE_ABSENT || presence_is_foreign())
        return inheritance;
    inheritance.has_blocked = masks_hand_back();
    inheritance.has_ignored = presence_is_installed() && actions_host_ignores_sigprof();
    if (inheritance.has_ignored)
        actions_hand_back();
    return inheritance;
}

struct inheritance sampler_before_exec(void) {
    if (!presence_is_active())
        return sampler_before_spawn();
    bool had_given_way = this_thread.slot && atomic_load(&this_thread.slot->refuses_ticks);
    signal_set mask = sys_change_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    host_sigprof_silence_clocks();
    sys_change_mask(SIG_SETMASK, mask);
    struct inheritance inheritance = sampler_before_spawn();
    inheritance.has_silenced = !had_given_way;
    host_sigprof_hand_back_held();
    return inheritance;
}

void sampler_take_back(struct inheritance inheritance) {
    if (inheritance.has_ignored && presence_is_installed())
        actions_take_over();
    if (inheritance.has_ignored_toggle)
        actions_take_over_toggle();
    if (inheritance.has_blocked)
        masks_unblock();
    if (inheritance.has_silenced)
        host_sigprof_resume_clocks();
}
