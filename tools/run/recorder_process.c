#include "run/recorder_process.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "outside/process/now.h"

// The recorder has stopped working if it uses less CPU time than the second within the first.
enum { PATIENCE_MS = 4000, LEAST_PROGRESS_NS = 20000000 };

static _Noreturn void record(const struct outside_order *order) {
    // A seccomp filter may kill this process, and the core file is the command's.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setsid();
    // Whoever signals prof-run by its name must not hit this process as well.
    prctl(PR_SET_NAME, "outside-rec");
    memset(program_invocation_name, 0, strlen(program_invocation_name));
    _exit(outside_record(order) ? 0 : STATUS_FAILED);
}

void recorder_process_start(struct recorder_process *recorder, struct outside_order order,
                            int unwanted) {
    int ends[2];
    *recorder = (struct recorder_process){-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        *recorder = (struct recorder_process){fork(), ends[0]};
        if (recorder->pid == 0) {
            close(ends[0]);
            if (unwanted >= 0)
                close(unwanted);
            order.control = ends[1];
            record(&order);
        }
        close(ends[1]);
    }
    char word;
    if (recorder->pid < 0 && (order.awaits_exec || !order.is_beside_preload))
        say("cannot start the recorder: %s", strerror(errno));
    else if (order.awaits_exec)
        recv(recorder->control, &word, 1, 0);
}

void recorder_process_tell(const struct recorder_process *recorder, enum outside_word word) {
    if (recorder->pid > 0)
        send(recorder->control, &(uint8_t){(uint8_t)word}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void recorder_process_dismiss(const struct recorder_process *recorder) {
    if (recorder->pid > 0)
        shutdown(recorder->control, SHUT_WR);
}

// Its end closes the socket. It may hang on a file of the target's, or on the log.
static bool await_end(const struct recorder_process *recorder) {
    for (uint64_t last_ns = 0, cpu_ns = read_process_clock_ns(recorder->pid);;
         last_ns = cpu_ns, cpu_ns = read_process_clock_ns(recorder->pid)) {
        if (cpu_ns - last_ns < LEAST_PROGRESS_NS && last_ns > 0)
            return false;
        if (poll(&(struct pollfd){recorder->control, POLLRDHUP, 0}, 1, PATIENCE_MS) != 0)
            return true;
    }
}

bool recorder_process_finish(struct recorder_process *recorder) {
    int status = 0;
    recorder_process_dismiss(recorder);
    bool is_stuck = recorder->pid > 0 && !await_end(recorder);
    if (is_stuck)
        say("the recorder of other processes (pid %d) is stuck, so the log may lack its end",
            (int)recorder->pid);
    bool has_ended =
        recorder->pid > 0 && !is_stuck && waitpid(recorder->pid, &status, 0) == recorder->pid;
    if (recorder->control >= 0)
        close(recorder->control);
    if (has_ended && WIFSIGNALED(status))
        say("the recorder of other processes was ended by a signal (%s)",
            strsignal(WTERMSIG(status)));
    return has_ended && status == 0;
}
