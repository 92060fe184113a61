#include "worker/control.h"

#include <errno.h>
#include <string.h>

#include "channel/clocks.h"
#include "channel/pool_memory.h"
#include "worker/context.h"
#include "worker/log_file.h"
#include "worker/stream.h"

// How long to wait for a thread that lost its CPU in the midst of a sample or a marker. A stop
// would only lose that one. A start is about to change the settings that it reads.
enum { BUSY_POLL_NS = 100 * 1000, POLLS_AT_STOP = 2000, POLLS_AT_START = 10000 };

// A toggle that has been pending for this long is blocked in every thread.
#define BLOCKED_TOGGLE_NS (100 * MILLISECOND_NS)

static uint64_t toggle_seen_ns;

static enum recording_state state(void) { return atomic_load(&shared->recording.state); }

bool control_is_running(void) { return state() == RECORDING_RUNNING; }

// False when some thread is still at work on a sample or a marker. The one that is waiting for our
// answer cannot finish: it asks from a signal handler.
static bool await_quiet_threads(int most_polls) {
    int polls = 0;
    bool is_quiet = true;
    FOR_EACH_SLOT(slot, &shared->slots) {
        bool is_busy;
        while ((is_busy = atomic_load(&slot->state) == SLOT_LIVE && slot_is_busy(slot)) &&
               !is_asking(slot) && polls++ < most_polls)
            sys_sleep(BUSY_POLL_NS);
        is_quiet &= !is_busy;
    }
    return is_quiet;
}

static void halt(enum recording_state next) {
    struct recording *recording = &shared->recording;
    bool was_running = control_is_running();
    atomic_store(&recording->state, next);
    atomic_store(&recording->counts_waits, false);
    recording->start_due_ns = recording->stop_due_ns = 0;
    if (!was_running)
        return;
    FOR_EACH_SLOT(slot, &shared->slots)
    clocks_stop(shared, slot);
    await_quiet_threads(POLLS_AT_STOP);
    stream_close(next == RECORDING_PAUSED ? LOG_END_PAUSED : LOG_END_STOPPED);
    trace("recording has %s", next == RECORDING_PAUSED ? "paused" : "stopped");
}

// `start_ns` is now, or the moment just passed for which all processes of the run were set.
static int run(uint64_t start_ns, bool has_new_pattern) {
    struct recording *recording = &shared->recording;
    recording->start_ns = start_ns;
    shared->run.starts_late = true;
    int error = log_file_open_again(has_new_pattern);
    if (error)
        return -error;
    stream_drain();
    recording->start_due_ns = 0;
    atomic_fetch_add(&recording->number, 1);
    atomic_store(&recording->counts_waits, shared->settings.mode == LOG_MODE_WALL);
    stream_restart();
    atomic_store(&recording->state, RECORDING_RUNNING);
    FOR_EACH_SLOT(slot, &shared->slots)
    clocks_renew(shared, slot);
    recording->stop_due_ns =
        shared->settings.duration_ns ? now_ns() + shared->settings.duration_ns : 0;
    trace("recording has started");
    return 0;
}

static int start_as_set(bool has_new_path) {
    uint64_t delay_ns = shared->settings.start_ns;
    if (has_new_path && !log_file_choose_pattern())
        return -ENAMETOOLONG;
    if (delay_ns == 0)
        return run(now_ns(), has_new_path);
    shared->recording.start_due_ns = delay_ns == START_MANUAL ? 0 : now_ns() + delay_ns;
    return 0;
}

static int start(const struct settings *settings, bool has_new_path) {
    static struct settings former;
    static char former_pattern[PATH_MAX];
    bool is_quiet = await_quiet_threads(POLLS_AT_START);
    stream_drain();
    former = shared->settings;
    strcpy(former_pattern, shared->run.path_pattern);
    shared->settings = *settings;
    shared->process.has_new_settings = true;
    pool_memory_fit(shared, is_quiet);
    int result = start_as_set(has_new_path);
    if (result != 0) {
        shared->settings = former;
        strcpy(shared->run.path_pattern, former_pattern);
    }
    return result;
}

int control_serve(const struct request *request) {
    control_follow_schedule();
    // A start that is waiting for its time may be hurried, but not put off.
    if (request->kind == REQUEST_START && state() == RECORDING_STOPPED &&
        !(shared->recording.start_due_ns && request->settings->start_ns))
        return start(request->settings, request->number);
    if (request->kind == REQUEST_RESUME && state() == RECORDING_PAUSED)
        return run(now_ns(), false);
    if (request->kind == REQUEST_PAUSE && state() == RECORDING_RUNNING)
        halt(RECORDING_PAUSED);
    else if (request->kind == REQUEST_STOP &&
             (state() != RECORDING_STOPPED || shared->recording.start_due_ns))
        halt(RECORDING_STOPPED);
    else
        return -EALREADY;
    return log_file_is_broken() ? -EIO : 0;
}

// A service may block all signals and wait for only those that it knows.
static bool take_blocked_toggle(void) {
    signal_set toggle = shared->settings.toggle ? SIGNAL_BIT(shared->settings.toggle) : 0,
               pending = 0;
    if (toggle)
        SYS(rt_sigpending, &pending, sizeof pending);
    if (!(pending & toggle) || !toggle_seen_ns)
        toggle_seen_ns = pending & toggle ? now_ns() : 0;
    if (!toggle_seen_ns || now_ns() - toggle_seen_ns < BLOCKED_TOGGLE_NS)
        return false;
    toggle_seen_ns = 0;
    struct sys_timespec at_once = sys_timespec(0);
    return !(atomic_load(&shared->recording.awaited_signals) & toggle) &&
           SYS(rt_sigtimedwait, &toggle, NULL, &at_once, sizeof toggle) > 0;
}

// No caller is waiting to print why it failed.
static void run_unasked(uint64_t start_ns) {
    if (run(start_ns, false) != 0)
        clocks_tick_once(shared);
}

void control_follow_schedule(void) {
    struct recording *recording = &shared->recording;
    if (control_is_running() && log_file_is_broken()) {
        halt(RECORDING_STOPPED);
        clocks_tick_once(shared);
    }
    if (recording->stop_due_ns && now_ns() >= recording->stop_due_ns)
        halt(RECORDING_STOPPED);
    uint64_t start_ns = recording->start_due_ns;
    if (start_ns && now_ns() >= start_ns) {
        recording->start_due_ns = 0;
        run_unasked(start_ns);
    }
    uint32_t toggles = atomic_exchange(&recording->toggle_count, 0) + take_blocked_toggle();
    if (toggles % 2 == 0)
        return;
    if (control_is_running())
        halt(RECORDING_PAUSED);
    else
        run_unasked(now_ns());
}

uint64_t control_due_ns(void) {
    const struct recording *recording = &shared->recording;
    uint64_t due_ns = recording->start_due_ns ? recording->start_due_ns : recording->stop_due_ns;
    if (toggle_seen_ns && (!due_ns || toggle_seen_ns + BLOCKED_TOGGLE_NS < due_ns))
        return toggle_seen_ns + BLOCKED_TOGGLE_NS;
    return due_ns ? due_ns : UINT64_MAX;
}
