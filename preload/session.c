#include "session.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel/clocks.h"
#include "channel/identity.h"
#include "libprof/log_format.h"
#include "parked_log.h"
#include "rank.h"
#include "report.h"
#include "run.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/signal/handler.h"
#include "sampler/threads.h"
#include "settings.h"
#include "worker_loader.h"

// Our own tools define this, for people who export LD_PRELOAD.
extern const char libprof_stay_inactive __attribute__((weak, visibility("default")));

// A bit for each fork in progress on this thread, set when that fork holds the worker's gate.
static __thread unsigned forks_with_gate __attribute__((tls_model("initial-exec")));

static __thread bool exits_after_fork __attribute__((tls_model("initial-exec")));

bool session_prepare(void) {
    static bool is_decided;
    if (!is_decided) {
        is_decided = true;
        int saved_errno = errno;
        if (!&libprof_stay_inactive && !getauxval(AT_SECURE) && !run_forbids_recording())
            sampler_install();
        errno = saved_errno;
    }
    return presence_is_active();
}

static void start_clocks(void) {
    clocks_start_all(&channel);
    if (atomic_load(&channel.has_failed)) // the worker may have given up meanwhile
        clocks_stop_all(&channel);
    if (this_thread.slot)
        handler_restart_history();
}

// A child starts its worker from what this image's first one learns as it starts.
static void await_first_worker(void) {
    if (channel.process.is_forked || atomic_load(&channel.request.state) != REQUEST_POSTED ||
        channel.request.kind != REQUEST_BEGIN)
        return;
    struct turn turn = worker_link_take_turn();
    worker_link_await(turn);
    worker_link_end_turn(turn);
}

static void before_fork(void) {
    if (presence_is_active())
        await_first_worker();
    bool has_gate = presence_is_active() && lock_acquire(&channel.worker_gate);
    forks_with_gate = forks_with_gate << 1 | has_gate;
}

static bool finish_fork(void) {
    bool had_gate = forks_with_gate & 1;
    forks_with_gate >>= 1;
    return had_gate;
}

static void after_fork_in_parent(void) {
    if (finish_fork())
        lock_release(&channel.worker_gate);
    if (exits_after_fork)
        session_exit();
}

static void after_fork_in_child(void) {
    if (!finish_fork() || atomic_load(&channel.has_failed) ||
        presence_get() != PRESENCE_INSTALLED) {
        if (presence_get() == PRESENCE_INSTALLED)
            sampler_withdraw_from_child();
        return;
    }
    struct process *process = &channel.process;
    process->key = random_id();
    process->start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    process->cpu_base_ns = process->startup_cpu_ns = 0;
    atomic_store(&process->setup_cpu_ns, 0);
    process->begins_run = process->is_first_of_run = process->has_new_settings = false;
    process->is_forked = true;
    channel.logged_cpu_ns = 0;
    channel.log.last_words_bytes = 0;
    worker_link_after_fork();
    sampler_after_fork();

    struct turn turn = worker_link_take_turn();
    bool needs_parked_log = parked_log_is_parked();
    if (worker_link_start(turn, REQUEST_BEGIN) == 0 &&
        (!needs_parked_log || worker_link_await(turn)))
        start_clocks();
    worker_link_end_turn(turn);
}

static void on_exit_of_process(int status, void *unused) {
    (void)status;
    (void)unused;
    session_exit();
}

static void describe_process(char **arguments) {
    struct process *process = &channel.process;
    const char *slash = arguments && arguments[0] ? strrchr(arguments[0], '/') : NULL;
    const char *name = slash ? slash + 1 : arguments && arguments[0] ? arguments[0] : "";
    memcpy(process->name, name, strnlen(name, sizeof process->name - 1));
    for (; arguments && *arguments && process->command_bytes < COMMAND_BYTES; arguments++) {
        size_t length = strnlen(*arguments, COMMAND_BYTES - 1 - process->command_bytes);
        memcpy(process->command + process->command_bytes, *arguments, length);
        process->command_bytes += length + 1;
    }
    const char *executable = (const char *)getauxval(AT_EXECFN); // until /proc says better
    if (executable)
        memcpy(process->executable, executable, strnlen(executable, PATH_MAX - 1));
    rank_read(environ, process->rank);
    process->program_headers = getauxval(AT_PHDR);
    process->vdso = getauxval(AT_SYSINFO_EHDR);
    process->library_code = (uintptr_t)describe_process;
}

// Returns NULL, or why it failed; that is empty when the worker has said so itself.
static const char *start_worker(void) {
    const char *problem;
    if (!sampler_map_pool())
        return "cannot map memory for samples";
    const struct worker_calls *calls = worker_loader_load(&problem);
    if (!calls)
        return problem;
    worker_link_connect(calls, worker_loader_host_tls_bytes());

    struct turn turn = worker_link_take_turn();
    int error = worker_link_start(turn, REQUEST_BEGIN);
    bool is_running = !error && (!channel.process.begins_run || worker_link_await(turn));
    worker_link_end_turn(turn);
    if (is_running)
        return NULL;
    if (error)
        return "cannot start a thread; check the limits on processes and memory";
    return atomic_load(&channel.has_failed) ? "" : "opening the log takes too long";
}

static void begin_recording(char **arguments) {
    struct process *process = &channel.process;
    process->start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    uint64_t thread_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t process_cpu_ns = sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    next_resolve_all();
    describe_process(arguments);
    process->has_new_settings = run_join_or_begin();
    settings_read(&channel.settings, environ, process->has_new_settings ? report : NULL);
    process->cpu_base_ns = channel.logged_cpu_ns = MIN(process->cpu_base_ns, process_cpu_ns);
    process->startup_cpu_ns = MIN(process_cpu_ns - process->cpu_base_ns, thread_cpu_ns);

    const char *problem = start_worker();
    run_publish(problem ? RUN_FAILED : RUN_RECORDING, worker_loader_own_path());
    if (problem) {
        if (*problem && process->is_first_of_run)
            report("%s; the program runs unprofiled", problem);
        atomic_store(&channel.has_failed, true);
        sampler_withdraw();
        return;
    }

    // Registered before libc registers the loader's, so these run after all destructors.
    on_exit(on_exit_of_process, NULL);
    at_quick_exit(session_exit);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

    uint64_t ready_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    atomic_store(&process->setup_cpu_ns, ready_cpu_ns - thread_cpu_ns);
    threads_enter_main(arguments, ready_cpu_ns - process->startup_cpu_ns);
    start_clocks();
}

// glibc passes constructors what it passes main. `arguments` lies just above the outermost frame.
__attribute__((constructor)) static void on_load(int argument_count, char **arguments) {
    (void)argument_count;
    int saved_errno = errno;
    if (session_prepare())
        begin_recording(arguments);
    else
        next_resolve_all();
    dlerror();
    errno = saved_errno;
}

bool session_tell_worker(enum request_kind kind, uintptr_t number, const char *text) {
    if (!presence_is_active())
        return false;
    struct turn turn = worker_link_take_turn();
    bool is_answered = worker_link_ask(turn, kind, number, text);
    worker_link_end_turn(turn);
    return is_answered;
}

void session_exit(void) {
    if (!presence_is_active())
        return;
    struct turn turn = worker_link_take_turn();
    // A signal handler may have interrupted a call for which the worker has stepped aside.
    if (!turn.must_release && !atomic_load(&channel.has_failed))
        worker_link_start(turn, REQUEST_CONTINUE);
    worker_link_ask(turn, REQUEST_END, LOG_END_EXIT, NULL);
    worker_link_end_turn(turn);
}

void session_exit_after_next_fork(void) { exits_after_fork = true; }

void session_cancel_exit(void) {
    exits_after_fork = false;
    session_tell_worker(REQUEST_REOPEN, 0, NULL);
}

void session_exit_thread(int status) {
    if (!presence_is_active())
        return;
    threads_leave();
    atomic_store(&channel.raw_exit_status, (status & 0xff) + 1);
    channel_wake_worker(&channel, WORKER_NAPPING);
}

struct exec_attempt session_before_exec(char *const *environment) {
    struct exec_attempt attempt = {.run_entry = NULL};
    if (presence_is_active()) {
        attempt.turn = worker_link_take_turn();
        const char *notice = attempt.turn.is_granted && parked_log_is_parked()
                                 ? "this process called exec after it had given up access to the "
                                   "log, so the next program is not recorded"
                                 : NULL;
        worker_link_ask(attempt.turn, REQUEST_END, LOG_END_EXEC, notice);
    }
    if (atomic_load(&channel.has_failed) && channel.process.is_first_of_run && presence_is_active())
        run_set_standing(RUN_FAILED);
    attempt.inheritance = sampler_before_exec();
    attempt.run_entry = attempt.turn.is_granted ? run_entry_for_next_image(environment)
                                                : run_entry_for_child(environment);
    return attempt;
}

void session_after_failed_exec(struct exec_attempt attempt) {
    int saved_errno = errno;
    sampler_take_back(attempt.inheritance);
    if (attempt.inheritance.has_silenced && this_thread.slot)
        handler_restart_history();
    if (attempt.turn.is_granted)
        worker_link_ask(attempt.turn, REQUEST_REOPEN, 0, NULL);
    worker_link_end_turn(attempt.turn);
    errno = saved_errno;
}

struct turn session_step_aside(void) {
    struct turn turn = {false, false};
    if (presence_is_active())
        turn = worker_link_take_turn();
    if (!turn.must_release) // there is no worker, or an outer call has sent it away
        return turn;
    bool is_log_out_of_reach = worker_link_await(turn) && !parked_log_park();
    if (!worker_link_dismiss(turn, REQUEST_STEP_ASIDE, is_log_out_of_reach))
        atomic_store(&channel.has_failed, true); // so it leaves as soon as it can
    if (!atomic_load(&channel.has_failed))
        parked_log_park(); // the worker may have opened it only now
    return turn;
}

void session_come_back(struct turn turn) {
    if (!turn.must_release)
        return;
    if (presence_get() == PRESENCE_INSTALLED && !atomic_load(&channel.has_failed) &&
        worker_link_start(turn, REQUEST_CONTINUE) == 0 && worker_link_await(turn)) {
        if (!atomic_load(&channel.is_sampling))
            start_clocks();
    } else {
        clocks_stop_all(&channel);
        parked_log_write_last_words();
    }
    parked_log_close_if_needless();
    worker_link_end_turn(turn);
}

void session_seal(const char *reason) {
    if (presence_is_foreign() && !presence_has_own_memory())
        return;
    run_set_standing(RUN_SEALED);
    if (presence_is_foreign())
        sampler_withdraw_from_child();
    if (!presence_is_active())
        return;
    struct turn turn = worker_link_take_turn();
    worker_link_ask(turn, REQUEST_END, LOG_END_STOPPED, reason);
    worker_link_dismiss(turn, REQUEST_LEAVE, 0);
    atomic_store(&channel.has_failed, true);
    parked_log_close();
    worker_link_end_turn(turn);
    sampler_withdraw();
}
