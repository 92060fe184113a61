#include "sampler/masks.h"

#include <errno.h>

#include "sampler/actions.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/signal/host_sigprof.h"
#include "sampler/signal/toggle.h"

#define SIGPROF_BIT SIGNAL_BIT(SIGPROF)

static signal_set real_mask(void) { return sys_change_mask(SIG_BLOCK, 0); }

static bool has_sigprof(const sigset_t *signals) {
    return signals && (*(const signal_set *)signals & SIGPROF_BIT);
}

static bool has_given_way(void) {
    return this_thread.slot && atomic_load(&this_thread.slot->refuses_ticks);
}

void masks_unblock(void) { sys_change_mask(SIG_UNBLOCK, SIGPROF_BIT); }

void masks_take_over(void) {
    signal_set mask = real_mask();
    host_sigprof_show_blocked(host_sigprof_is_blocked(mask), mask);
    if (mask & SIGPROF_BIT)
        masks_unblock();
}

bool masks_hand_back(void) {
    if (!this_thread.mask.blocks_sigprof)
        return false;
    signal_set mask = real_mask();
    if ((mask & SIGPROF_BIT) || !host_sigprof_is_blocked(mask))
        return false;
    sys_change_mask(SIG_BLOCK, SIGPROF_BIT);
    return true;
}

void masks_before_context(void) {
    // A thread that blocks more wants no signal at all, and would never be sampled again.
    enum { MOST_OTHER_SIGNALS = 16 };
    if (!is_function(atomic_load(&host_sigprof.handler)) || !this_thread.mask.blocks_sigprof ||
        __builtin_popcountll(this_thread.mask.witness) > MOST_OTHER_SIGNALS ||
        !presence_is_sampled_thread())
        return;
    masks_hand_back();
    host_sigprof_show_blocked(false, 0);
    host_sigprof_release_held();
}

void masks_settle_foreign_child(void) {
    if (presence_is_foreign() && actions_are_ours()) {
        masks_hand_back();
        actions_hand_back();
    }
}

// If the host's signal is still pending, it arrives at once and the thread gives way again.
static void stop_giving_way(void) {
    if (has_given_way()) {
        host_sigprof_resume_clocks();
        masks_take_over();
    }
}

static signal_set mask_after(int how, signal_set before, const sigset_t *signals) {
    if (!signals)
        return before;
    signal_set named = *(const signal_set *)signals;
    return how == SIG_BLOCK ? before | named : how == SIG_UNBLOCK ? before & ~named : named;
}

static int change_shown_mask(mask_function *next, int how, const sigset_t *signals,
                             sigset_t *previous) {
    signal_set real_before = real_mask();
    bool was_blocked = host_sigprof_is_blocked(real_before);
    signal_set after = mask_after(how, real_before | (was_blocked ? SIGPROF_BIT : 0), signals);

    // A real block has its reason, such as a handler on a small stack. Only the host may lift it.
    bool stays_really_blocked = real_before & after & SIGPROF_BIT;
    sigset_t passed;
    if (has_sigprof(signals) && how != SIG_UNBLOCK && !stays_really_blocked) {
        sigemptyset(&passed);
        *(signal_set *)&passed = *(const signal_set *)signals & ~SIGPROF_BIT;
        signals = &passed;
    }

    struct shown_mask shown_before = this_thread.mask;
    host_sigprof_show_blocked(true, 0); // hold the host's SIGPROF while the two masks disagree
    int result = next(how, signals, previous);
    if (result == 0 && previous && was_blocked)
        *(signal_set *)previous |= SIGPROF_BIT;
    if (result != 0 || stays_really_blocked)
        host_sigprof_show_blocked(shown_before.blocks_sigprof, shown_before.witness);
    else
        host_sigprof_show_blocked(after & SIGPROF_BIT, after);
    if (!this_thread.mask.blocks_sigprof)
        host_sigprof_release_held();
    stop_giving_way();
    return result;
}

int masks_change(mask_function *next, int how, const sigset_t *signals, sigset_t *previous) {
    bool concerns_sigprof =
        this_thread.mask.blocks_sigprof || (how != SIG_UNBLOCK && has_sigprof(signals));
    if (!this_thread.slot || !concerns_sigprof)
        return next(how, signals, previous);
    if (presence_is_sampled_thread())
        return change_shown_mask(next, how, signals, previous);
    if (presence_phase() == PHASE_WITHDRAWN) {
        masks_hand_back();
        this_thread.mask.blocks_sigprof = false;
    }
    masks_settle_foreign_child();
    return next(how, signals, previous);
}

bool masks_wait_needs_care(const sigset_t *temporary) {
    return temporary && this_thread.mask.blocks_sigprof && !has_sigprof(temporary) &&
           presence_is_sampled_thread();
}

struct shown_mask masks_begin_wait(void) {
    struct shown_mask before = this_thread.mask;
    sys_change_mask(SIG_BLOCK, SIGPROF_BIT);
    host_sigprof_show_blocked(false, 0);
    host_sigprof_release_held();
    this_thread.should_wait_again = false;
    return before;
}

bool masks_should_wait_again(int result) {
    bool is_needless = this_thread.should_wait_again;
    this_thread.should_wait_again = false;
    return result < 0 && errno == EINTR && is_needless;
}

void masks_end_wait(struct shown_mask before) {
    host_sigprof_show_blocked(before.blocks_sigprof, before.witness);
    host_sigprof_resume_clocks();
    masks_unblock();
}

// Replaces a tick or an offer by a held signal, as libc would have shown that.
static bool becomes_hosts(siginfo_t *signal) {
    if (!host_sigprof_take_held(signal))
        return false;
    if (signal->si_code == SI_TKILL)
        signal->si_code = SI_USER;
    return true;
}

static struct timespec time_left(const struct timespec *timeout, uint64_t start_ns) {
    uint64_t passed_ns = sys_clock_ns(CLOCK_MONOTONIC) - start_ns;
    struct timespec left = {timeout->tv_sec - (time_t)(passed_ns / SECOND_NS),
                            timeout->tv_nsec - (long)(passed_ns % SECOND_NS)};
    if (left.tv_nsec < 0) {
        left.tv_nsec += (long)SECOND_NS;
        left.tv_sec--;
    }
    return left.tv_sec < 0 ? (struct timespec){0, 0} : left;
}

// A thread that only seems to block SIGPROF can take one that the kernel has woken this thread for,
// and the wait then ends with EINTR. It goes on if none of the `open` signals had a handler, which
// may reset itself as it runs.
static int wait_past_our_own(const sigset_t *signals, siginfo_t *received,
                             const struct timespec *timeout, signal_set open) {
    int saved_errno = errno;
    bool may_be_interrupted = actions_handle_any(open);
    uint64_t start_ns = timeout ? sys_clock_ns(CLOCK_MONOTONIC) : 0;
    struct timespec left;
    for (const struct timespec *limit = timeout;; limit = timeout ? &left : NULL) {
        errno = saved_errno;
        int number = NEXT(sigtimedwait)(signals, received, limit);
        if (number > 0 ? !host_sigprof_is_ours(received) || becomes_hosts(received)
                       : errno != EINTR || may_be_interrupted || actions_handle_any(open))
            return number;
        if (timeout)
            left = time_left(timeout, start_ns);
    }
}

static int wait_for_hosts_signal(const sigset_t *signals, siginfo_t *signal,
                                 const struct timespec *timeout) {
    if (!has_sigprof(signals) || !presence_is_sampled_thread())
        return NEXT(sigtimedwait)(signals, signal, timeout);

    signal_set blocked = sys_change_mask(SIG_BLOCK, SIGPROF_BIT);
    bool took_sigprof = atomic_exchange(&this_thread.slot->takes_sigprof, true);
    host_sigprof_release_held();
    siginfo_t received;
    int number =
        wait_past_our_own(signals, &received, timeout, ~(blocked | *(const signal_set *)signals));
    atomic_store(&this_thread.slot->takes_sigprof, took_sigprof);
    if (!(blocked & SIGPROF_BIT))
        masks_unblock();
    stop_giving_way();
    if (number > 0 && signal)
        *signal = received;
    return number;
}

int masks_wait_for_signal(const sigset_t *signals, siginfo_t *signal,
                          const struct timespec *timeout) {
    int number = wait_for_hosts_signal(signals, signal, timeout);
    if (number > 0)
        actions_note_awaited(SIGNAL_BIT(number));
    toggle_note_signal(number);
    return number;
}
