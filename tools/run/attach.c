#include "run/attach.h"

#include <signal.h>
#include <sys/wait.h>

#include "run/recorder_process.h"

static bool has_ended(pid_t child) {
    siginfo_t news = {.si_pid = 0};
    return waitid(P_PID, (id_t)child, &news, WEXITED | WNOHANG | WNOWAIT) != 0 || news.si_pid != 0;
}

bool attach_run(struct outside_order order, int toggle) {
    sigset_t all, earlier, awaited;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &earlier);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    struct recorder_process recorder;
    recorder_process_start(&recorder, order, -1);

    sigemptyset(&awaited);
    const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, toggle ? toggle : SIGCHLD};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&awaited, numbers[i]);
    struct sigaction on_hangup;
    sigaction(SIGHUP, NULL, &on_hangup);
    if (on_hangup.sa_handler != SIG_IGN) // as it is under nohup
        sigaddset(&awaited, SIGHUP);
    sigprocmask(SIG_SETMASK, &awaited, NULL);
    for (int number = SIGCHLD; recorder.process.pid > 0; number = sigwaitinfo(&awaited, NULL)) {
        if (toggle && number == toggle)
            recorder_process_tell(&recorder, OUTSIDE_TOGGLE);
        else if (number == SIGINT || number == SIGTERM || number == SIGHUP ||
                 has_ended(recorder.process.pid))
            break;
    }
    // Another Ctrl-C ends prof-run.
    sigaddset(&earlier, SIGPIPE);
    sigaddset(&earlier, SIGHUP); // which both the terminal and the shell may send
    if (toggle)
        sigaddset(&earlier, toggle);
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0, 0}) > 0) {
    }
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    recorder_process_await(&recorder);
    return recorder_process_reap(&recorder);
}
