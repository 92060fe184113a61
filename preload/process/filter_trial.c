#include "process/filter_trial.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/message.h"
#include "common/settings/reading.h"
#include "process/filter_status.h"
#include "process/run.h"
#include "process/trial_calls.h"
#include "sampler/signal/say.h"
#include "sampler/signal/state.h"

enum trial_result { TRIAL_NOT_MADE, TRIAL_SURVIVED, TRIAL_FATAL };

// A sandbox that traces its processes may end them all for the call of one. And the first child in
// a new namespace of pids would take that with it as it ends.
static bool may_have_child(const struct filter_status *own) {
    return own->tracer == 0 && filter_status_shares_pids_with_children();
}

static bool has_parent_forked_under(const struct filter_status *own) {
    struct filter_status parent;
    return filter_status_read_parent(own, &parent) && parent.count == own->count;
}

// Some sandboxes allow threads and kill for a fork. It is none of those if the parent has forked
// under the same filters, or if they come from a container's runtime or the service manager, which
// need not give up privileges to install them. Otherwise there is clone3, which libc tries for
// every thread. A filter cannot see its flags, so one that allows threads does not kill for it.
static long start_child(const struct filter_status *own, bool *has_ended) {
    const uint64_t waiting_for_its_end[8] = {CLONE_VFORK};
    if (has_parent_forked_under(own))
        return SYS(clone, 0);
    long child = SYS(clone3, waiting_for_its_end, sizeof waiting_for_its_end);
    *has_ended = child > 0;
    return child < 0 && !own->no_new_privileges && SYS(getppid) <= 1 ? SYS(clone, 0) : child;
}

static enum trial_result run_child(const struct filter_status *own, unsigned skipped,
                                   struct trial_progress *progress) {
    *progress = (struct trial_progress){0};
    bool has_ended = false;
    long child = start_child(own, &has_ended), reaped;
    if (child == 0)
        trial_calls_make(skipped, progress);
    if (child < 0)
        return TRIAL_NOT_MADE;
    if (has_ended && !progress->may_wait) // it stays a zombie, which no plain wait sees
        return TRIAL_FATAL;
    int status = 0;
    do
        reaped = SYS(wait4, child, &status, __WALL, NULL);
    while (reaped == -EINTR);
    if (reaped == child && status == 0)
        return TRIAL_SURVIVED;
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS ? TRIAL_FATAL : TRIAL_NOT_MADE;
}

// The kernel may log each death, so no child dies for what the settings have no use for.
__attribute__((noinline)) static unsigned needless_calls(void) {
    struct settings settings = {0};
    settings_read(&settings, environ, NULL);
    return (settings.clock == CLOCK_CHOICE_TIMER ? AVOID_PERF : 0U) |
           (settings_time(&settings) != LOG_MODE_WALL ? AVOID_SOCKETS : 0U);
}

// A program's stderr may be part of its result, so only the first of a tree says anything.
static void explain(const struct trial_progress *progress) {
    if (environment_find(environ, RUN_VARIABLE))
        return;
    char line[MESSAGE_BYTES], *end = stpcpy(line, "libprof: a seccomp filter kills for ");
    end = stpcpy(end, progress->call ? progress->call : "a system call");
    end = stpcpy(end, ", which the profiler needs, so the program runs unprofiled\n");
    if (progress->may_say) {
        say_init();
        say_line(line, (size_t)(end - line), SAY_IF_READY);
    } else if (progress->may_write) {
        SYS(write, STDERR_FILENO, line, end - line);
    }
}

static bool try_filters(const struct filter_status *own) {
    long address = SYS(map, 0, sizeof(struct trial_progress), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sys_is_error(address))
        return true;
    struct trial_progress *progress = (void *)address;
    unsigned avoided = needless_calls(), fatal = 0;
    enum trial_result result;
    while ((result = run_child(own, avoided | fatal, progress)) == TRIAL_FATAL && progress->group)
        fatal |= progress->group;
    run_avoid_calls(fatal | (result == TRIAL_SURVIVED ? avoided : 0));
    if (result == TRIAL_SURVIVED)
        run_know_filters(own->count);
    if (result == TRIAL_FATAL) {
        explain(progress);
        run_publish_seal();
    }
    SYS(munmap, progress, sizeof *progress);
    return result != TRIAL_FATAL;
}

// A filter may kill for prctl too. But /proc is slow for a process that is over at once, so only a
// run's first process goes straight there.
bool filter_trial_spares_us(void) {
    bool is_descendant = environment_find(environ, RUN_VARIABLE);
    if (is_descendant && SYS(prctl, PR_GET_SECCOMP) == 0)
        return true;
    atomic_store(&sampling.may_have_unknown_filter, true); // until the worker has counted them
    if (is_descendant && run_has_met_filters())
        return true;
    struct filter_status own;
    bool is_read = filter_status_read("/proc/thread-self/status", &own);
    if (own.count == 0)
        atomic_store(&sampling.may_have_unknown_filter, false);
    if (own.count == 0 && (own.mode || !is_read))
        run_note_uncounted_filters();
    return own.count == 0 || !may_have_child(&own) || try_filters(&own);
}
