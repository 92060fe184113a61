#include "process/start.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel/clocks.h"
#include "channel/pool_memory.h"
#include "common/environment.h"
#include "common/settings/reading.h"
#include "heap/install.h"
#include "libprof/log_format.h"
#include "locks/install.h"
#include "process/brief.h"
#include "process/endings.h"
#include "process/filter_trial.h"
#include "process/forks.h"
#include "process/rank.h"
#include "process/report.h"
#include "process/run.h"
#include "process/worker_link.h"
#include "process/worker_loader.h"
#include "sampler/actions.h"
#include "sampler/exports.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/signal/say.h"
#include "sampler/threads.h"

// Our own tools define this, for people who export LD_PRELOAD.
extern const char libprof_stay_inactive __attribute__((weak, visibility("default")));

// The hooks count on glibc as it is since its threads and the loader's calls moved into libc. It
// got _Fork at the same time, in 2.34.
static bool is_libc_known(void) {
    return exports_find_next("gnu_get_libc_version") && exports_find_next("_Fork") &&
           exports_find_next("dlmopen");
}

// A program's stderr may be part of its result, so only the first of a tree says anything.
// prof-run records such a program from outside.
static void explain_unknown_libc(void) {
    static const char why[] = "libprof: this program uses musl or a glibc before 2.34, so it runs "
                              "unprofiled; use prof-run\n";
    if (environment_find(environ, RUN_VARIABLE) || environment_find(environ, LAUNCH_VARIABLE))
        return;
    say_init();
    say_line(why, sizeof why - 1, SAY_IF_READY);
    run_publish_absence();
}

bool start_prepare(void) {
    static bool is_decided;
    if (!is_decided) {
        is_decided = true;
        int saved_errno = errno;
        if (!&libprof_stay_inactive && is_libc_known() && !getauxval(AT_SECURE) &&
            !run_forbids_recording() && filter_trial_spares_us())
            sampler_install();
        errno = saved_errno;
    }
    return presence_is_active();
}

static void on_exit_of_process(int status, void *unused) {
    (void)status;
    (void)unused;
    endings_exit();
}

static void describe_program(struct program_facts *program, char **arguments) {
    const char *slash = arguments && arguments[0] ? strrchr(arguments[0], '/') : NULL;
    const char *name = slash ? slash + 1 : arguments && arguments[0] ? arguments[0] : "";
    memcpy(program->name, name, strnlen(name, sizeof program->name - 1));
    for (; arguments && *arguments && program->command_bytes < COMMAND_BYTES; arguments++) {
        size_t length = strnlen(*arguments, COMMAND_BYTES - 1 - program->command_bytes);
        memcpy(program->command + program->command_bytes, *arguments, length);
        program->command_bytes += length + 1;
    }
    const char *executable = (const char *)getauxval(AT_EXECFN);
    if (executable)
        memcpy(program->executable, executable, strnlen(executable, PATH_MAX - 1));
    rank_read(environ, program->rank);
    program->program_headers = getauxval(AT_PHDR);
    program->vdso = getauxval(AT_SYSINFO_EHDR);
    program->profiler_code = (uintptr_t)describe_program;
    size_t unused;
    program->loader_lists = (uintptr_t)exports_find_data("_r_debug", &unused); // not a stale copy
    program->page_bytes = sampling.page_bytes;
    program->tick_ns = sampling.tick_ns;
}

// Children must be told the log's path and the toggle's board, which the worker settles.
static bool has_news_for_children(void) {
    return recording.role.begins_run || recording.settings.toggle;
}

// Returns NULL, or why it failed; that is empty when the worker has said so itself.
static const char *start_worker(void) {
    struct turn turn = worker_link_take_turn(PATIENCE_FULL_MS);
    bool must_wait = has_news_for_children(), has_started = worker_link_start(turn, -1);
    if (has_started && must_wait)
        worker_link_await(turn);
    worker_link_end_turn(turn);
    if (!has_started)
        return "cannot start a thread; check the limits on processes and memory";
    return recording.role.begins_run && presence_phase() == PHASE_FAILED ? "" : NULL;
}

// A descendant may be born before, during or after the time that its run records.
static void plan_recording(void) {
    const struct settings *settings = &recording.settings;
    recording.starts_late |= settings->start_ns != 0;
    if (settings->start_ns == START_MANUAL)
        return;
    uint64_t now_ns = host.process.start_ns;
    uint64_t start_ns = recording.schedule_origin_ns + settings->start_ns;
    uint64_t stop_ns = settings->duration_ns ? start_ns + settings->duration_ns : 0;
    if (settings->start_ns > 0 && now_ns < start_ns) {
        recording.start_due_ns = start_ns;
    } else if (stop_ns == 0 || now_ns < stop_ns) {
        recording.start_ns = settings->start_ns ? start_ns : 0;
        recording.stop_due_ns = stop_ns;
        recording_apply_modes(&recording, &sampling);
        lifecycle_move(&sampling.lifecycle, MOVE_RUN);
    }
}

// A worker that has not answered yet may still be changing the run.
static void publish_run(char **initial_environment) {
    bool has_gate = has_news_for_children() && lock_acquire(&sampling.gate);
    run_publish(worker_loader_own_path(), initial_environment);
    if (has_gate)
        lock_release(&sampling.gate);
}

// Returns the thread's CPU clock as it was before.
static uint64_t describe_process(char **arguments) {
    struct process_facts *process = &host.process;
    process->pid = sampling.pid;
    process->parent_pid = (pid_t)SYS(getppid);
    process->start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    uint64_t thread_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t process_cpu_ns = sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    describe_program(&host.program, arguments);
    run_join_or_begin();
    settings_read(&recording.settings, environ, recording.role.has_new_settings ? report : NULL);
    if (!(atomic_load(&host.avoided_calls) & AVOID_TREE))
        process->children_base_ns = sys_children_cpu_ns();
    process->cpu_base_ns = recording.logged_cpu_ns = MIN(process->cpu_base_ns, process_cpu_ns);
    uint64_t new_ns = MIN(process_cpu_ns - process->cpu_base_ns, thread_cpu_ns);
    new_ns -= MIN(new_ns, atomic_load(&host.setup_cpu_ns));
    process->unlogged_cpu_ns = MIN(process->unlogged_cpu_ns, new_ns);
    process->startup_cpu_ns = new_ns - process->unlogged_cpu_ns;
    return thread_cpu_ns;
}

// Only the thread that runs the constructors reads or writes it.
static bool has_begun;

// This calls no allocator. `arguments` lie just above the outermost frame.
static void begin_recording(char **arguments) {
    has_begun = true;
    char **initial_environment = arguments;
    while (*initial_environment++)
        continue;
    uint64_t start_cpu_ns = describe_process(arguments);
    plan_recording();
    actions_set_toggle((int)recording.settings.toggle);
    const char *problem = pool_memory_fit(&sampling, &recording.settings.stack_limit_bytes, true)
                              ? worker_loader_load()
                              : "cannot map memory for samples";
    if (!problem)
        worker_link_connect();
    if (!exports_program_has_needs()) // no hook would see its threads start
        brief_forbid();
    bool needs_worker = !problem && !(brief_may_begin_alone() && brief_hold_log());
    if (needs_worker)
        problem = start_worker();
    publish_run(initial_environment);
    if (problem) {
        run_set_standing(RUN_FAILED);
        if (*problem && recording.role.is_first_of_run)
            report("%s; the program runs unprofiled", problem);
        say_messages(SAY_PATIENTLY);
        sampler_withdraw();
        return;
    }
    // Registered before libc registers the loader's, so these run after all destructors.
    on_exit(on_exit_of_process, NULL);
    at_quick_exit(endings_exit);
    forks_follow();

    uint64_t ready_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    atomic_fetch_add(&host.setup_cpu_ns, ready_cpu_ns - start_cpu_ns);
    threads_enter_main(arguments,
                       ready_cpu_ns - host.process.startup_cpu_ns - host.process.unlogged_cpu_ns);
    if (recording.settings.modes & MODE_HEAP)
        heap_install();
    if (recording.settings.modes & MODE_LOCKS)
        locks_install();
    if (needs_worker)
        clocks_start_all(&sampling);
    else
        brief_begin_alone();
}

// NULL until libc's own constructor has run. On the stack, the arguments follow their count.
static char **find_arguments(void) {
    extern void *__libc_stack_end;
    char **arguments = (char **)__libc_stack_end + 1;
    while (*arguments && *arguments != program_invocation_name)
        arguments++;
    return *arguments ? arguments : NULL;
}

// A sanitizer stands in front of these, and cannot be called until its constructor has run.
static bool does_sampler_need_only_libc(void) {
    void *const functions[] = {NEXT(sigaction),
                               NEXT(sigaltstack),
                               NEXT(pthread_sigmask),
                               pthread_key_create,
                               getauxval,
                               sysconf,
                               strlen,
                               memcpy,
                               on_exit,
                               realpath};
    return exports_are_in_libc(functions, sizeof functions / sizeof *functions);
}

// A preloaded library's constructor runs after all other libraries'. But each of those first calls
// this function, for gprof's sake, so a recording that begins here has their time.
EXPORT void __gmon_start__(void);

void __gmon_start__(void) {
    if (has_begun || !is_libc_known())
        return;
    int saved_errno = errno;
    char **arguments = find_arguments();
    next_resolve_all();
    if (arguments && does_sampler_need_only_libc() && start_prepare())
        begin_recording(arguments);
    errno = saved_errno;
}

// glibc passes constructors what it passes main.
__attribute__((constructor)) static void on_load(int argument_count, char **arguments) {
    int saved_errno = errno;
    (void)argument_count;
    next_resolve_all();
    if (!has_begun && start_prepare())
        begin_recording(arguments);
    else if (!has_begun && !is_libc_known())
        explain_unknown_libc();
    has_begun = true;
    errno = saved_errno;
}
