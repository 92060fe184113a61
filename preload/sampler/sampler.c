#include "sampler/sampler.h"

#include <sys/auxv.h>
#include <sys/param.h>

#include "channel/clocks.h"
#include "channel/pool_memory.h"
#include "sampler/actions.h"
#include "sampler/alternate_stack.h"
#include "sampler/masks.h"
#include "sampler/presence.h"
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
    channel.tick_ns = MAX((uint64_t)tick.tv_nsec, MILLISECOND_NS);
    channel.page_bytes = getauxval(AT_PAGESZ);
    channel.log.parked = -1;
    alternate_stack_configure(address_space_bytes() < SCARCE_ADDRESS_SPACE_BYTES);
    say_init();
    if (!threads_init() || !presence_install())
        return false;
    actions_install();
    return true;
}

void sampler_start_clocks(void) {
    clocks_start_all(&channel);
    if (atomic_load(&channel.has_failed)) // the worker may have given up meanwhile
        clocks_stop_all(&channel);
}

bool sampler_lend_sigprof(void) {
    bool was_sampling = presence_is_active() && atomic_load(&channel.may_sample);
    if (presence_is_active()) {
        clocks_stop_all(&channel);
        actions_withdraw();
    }
    return was_sampling;
}

void sampler_reclaim_sigprof(bool was_sampling) {
    if (presence_is_active())
        actions_install();
    if (was_sampling)
        sampler_start_clocks();
}

void sampler_after_fork(signal_set real_mask) {
    bool was_blocked = host_sigprof_is_blocked(real_mask);
    presence_install();
    if (!actions_are_ours()) // a hook that a signal handler reached took the child for foreign
        actions_install();
    say_forget_messages();
    for (size_t block = 0; block < channel.pool.block_count; block++)
        if (atomic_load(&channel.pool.claimed[block])) // where the kernel cannot wipe
            atomic_store(&channel.pool.claimed[block], 0);
    atomic_store(&channel.marker_pool_bytes, 0);
    atomic_store(&channel.may_sample, false);
    threads_after_fork();
    host_sigprof_show_blocked(was_blocked, real_mask);
}

// A handler sets its flag and then reads may_sample; clocks_stop_all and this do the reverse.
static void await_other_handlers(void) {
    bool has_other_threads = false;
    FOR_EACH_SLOT(slot, &channel.slots) {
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
    clocks_stop_all(&channel);
    masks_hand_back();
    this_thread.mask.blocks_sigprof = false;
    presence_withdraw();
    atomic_store(&host_sigprof.is_withdrawn, true);
    actions_withdraw();
    host_sigprof_hand_back_held();
    await_other_handlers();
}

void sampler_withdraw_from_child(void) {
    masks_settle_foreign_child();
    this_thread.mask.blocks_sigprof = false;
    this_thread.slot = NULL;
    presence_withdraw();
}

struct inheritance sampler_before_spawn(void) {
    struct inheritance inheritance = {.has_ignored_toggle = actions_hand_back_toggle()};
    masks_settle_foreign_child();
    if (presence_get() == PRESENCE_ABSENT || presence_is_foreign())
        return inheritance;
    inheritance.has_blocked = masks_hand_back();
    inheritance.has_ignored =
        presence_get() == PRESENCE_INSTALLED && actions_host_ignores_sigprof();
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
    if (inheritance.has_ignored && presence_get() == PRESENCE_INSTALLED)
        actions_take_over();
    if (inheritance.has_ignored_toggle)
        actions_take_over_toggle();
    if (inheritance.has_blocked)
        masks_unblock();
    if (inheritance.has_silenced)
        host_sigprof_resume_clocks();
}
