#include "run/toggle.h"

#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "common/settings/reading.h"
#include "outside/process/now.h"
#include "outside/process/program_kind.h"
#include "outside/process/trial.h"

// Each fails, and so leaves nothing behind.
static int make_board_calls(void) {
    shmctl(-1, IPC_RMID, NULL);
    (void)shmget(IPC_PRIVATE, 0, 0);
    shmdt(shmat(-1, NULL, 0));
    return 0;
}

static bool may_make_board(void) {
    static _Atomic int filter_error = UNTRIED;
    struct sigaction on_child; // the trial waits for a child
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    bool is_allowed = trial_once(&filter_error, make_board_calls) == 0;
    sigaction(SIGCHLD, &on_child, NULL);
    return is_allowed;
}

void toggle_init(struct toggle *toggle, int number, uint64_t run_id) {
    *toggle = (struct toggle){.number = number};
    if (number && may_make_board())
        toggle->board = board_make(run_id, &toggle->board_id);
}

void toggle_deinit(struct toggle *toggle) {
    if (toggle->board)
        shmdt(toggle->board);
}

// True where /proc does not say. While a thread is in sigwait, the signals that it waits for show
// as unblocked, and that wait shows only once the thread has left its CPU's queue.
static bool is_prepared(pid_t command, int number) {
    enum { MOST_LOOKS = 50, REST_US = 2000 };
    const char *folder = text_format("/proc/%d", (int)command);
    for (int looks = 1;; looks++, usleep(REST_US)) {
        char function[64] = "";
        proc_read(function, sizeof function, "%s/wchan", folder);
        if (strstr(function, "sigtimedwait") ||
            proc_status_has_signal(folder, "SigCgt", number, true) ||
            proc_status_has_signal(folder, "SigBlk", number, true))
            return true;
        if (strcmp(function, "0") != 0 || looks == MOST_LOOKS)
            return false;
    }
}

// Of its present program, since it may have called exec.
static enum program_kind kind_of(pid_t command) {
    struct folder folder;
    struct proc_status status;
    enum program_kind kind = folder_open(&folder, command) && folder_is_alive(&folder, &status)
                                 ? program_kind_of(&folder)
                                 : PROGRAM_UNKNOWN;
    folder_close(&folder);
    return kind;
}

static bool is_recording(const struct order *latest, const struct settings *settings,
                         const struct run *run, uint64_t now_ns) {
    if (latest->start_ns)
        return latest->is_start && (!latest->stop_ns || now_ns < latest->stop_ns);
    uint64_t age_ns = now_ns - run->start_monotonic_ns;
    return settings->start_ns != START_MANUAL && age_ns >= settings->start_ns &&
           (!settings->duration_ns || age_ns - settings->start_ns < settings->duration_ns);
}

// A command that may have the library may also have had the same signal, and acted on it.
static void post(struct toggle *toggle, const struct outside_order *order, bool may_have_library) {
    for (struct posting posting; board_read(toggle->board, &toggle->seen_count, &posting);)
        if (posting.is_for_all)
            toggle->latest = posting;
    uint64_t now_ns = monotonic_ns(), own_pid = (uint64_t)getpid();
    const struct order *latest = &toggle->latest.order;
    if (may_have_library && latest->start_ns && toggle->latest.sender.pid != own_pid &&
        now_ns - latest->start_ns < ONE_TOGGLE_NS)
        return;
    struct settings settings = {0};
    settings_read(&settings, order->environment, NULL);
    bool is_start = !is_recording(latest, &settings, &order->run, now_ns);
    uint64_t stop_ns = is_start && settings.duration_ns ? now_ns + settings.duration_ns : 0;
    board_post(toggle->board,
               &(struct posting){{now_ns, stop_ns, 1, is_start}, {own_pid, 0}, .is_for_all = true});
}

bool toggle_spread(struct toggle *toggle, const struct outside_order *order, pid_t command,
                   const struct recorder_process *recorder) {
    enum program_kind kind = kind_of(command);
    bool is_harmless = (kind == PROGRAM_PRELOADABLE || !order->awaits_exec) &&
                       is_prepared(command, toggle->number);
    if (is_harmless && kind == PROGRAM_PRELOADABLE) {
        recorder_process_tell(recorder, OUTSIDE_TOGGLE);
        return true;
    }
    bool is_passed_on = is_harmless && !order->awaits_exec;
    bool may_have_library = is_passed_on && kind != PROGRAM_OUT_OF_REACH;
    if (toggle->board)
        post(toggle, order, may_have_library);
    else if (!may_have_library)
        say("without System V shared memory, the toggle signal reaches only the processes that are "
            "recorded from outside; send it to the others too");
    recorder_process_tell(recorder, toggle->board ? OUTSIDE_READ_BOARD : OUTSIDE_TOGGLE);
    return is_passed_on;
}
