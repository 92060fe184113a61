#include "run/recorder_process.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "outside/process/now.h"

// The recorder has stopped working if it uses less CPU time than the second within the first.
enum { PATIENCE_MS = 4000, LEAST_PROGRESS_NS = 20000000 };

static int record(struct outside_order order, int control) {
    // A seccomp filter may kill this process, and the core file is the command's.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setsid();
    side_process_take_name("outside-rec");
    order.control = control;
    return outside_record(&order) ? 0 : STATUS_FAILED;
}

static void await_readiness(const struct recorder_process *recorder,
                            const struct outside_order *order) {
    if (order->awaits_exec)
        recv(recorder->process.socket, &(char){0}, 1, 0);
}

void recorder_process_start(struct recorder_process *recorder, struct outside_order order,
                            int unwanted) {
    if (side_process_fork(&recorder->process)) {
        if (unwanted >= 0)
            close(unwanted);
        _exit(record(order, recorder->process.socket));
    }
    if (recorder->process.pid > 0)
        await_readiness(recorder, &order);
    else if (order.awaits_exec || !order.is_beside_preload)
        say("cannot start the recorder: %s", strerror(errno));
}

void recorder_process_record_descendant(struct outside_order order, int control, pid_t child) {
    pid_t command;
    order.pids = &command;
    order.pid_count = 1;
    bool is_named = recv(control, &command, sizeof command, MSG_WAITALL) == sizeof command;
    int status = is_named ? record(order, control) : STATUS_FAILED;
    closefrom(0);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    _exit(status);
}

void recorder_process_name_descendant(const struct recorder_process *recorder,
                                      const struct outside_order *order, pid_t command) {
    send(recorder->process.socket, &command, sizeof command, MSG_NOSIGNAL);
    await_readiness(recorder, order);
}

void recorder_process_tell(const struct recorder_process *recorder, enum outside_word word) {
    if (recorder->process.pid > 0)
        send(recorder->process.socket, &(uint8_t){(uint8_t)word}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// Its end closes the socket. It may hang on a file of the target's, or on the log.
static bool await_end(const struct side_process *process) {
    shutdown(process->socket, SHUT_WR);
    for (uint64_t last_ns = 0, cpu_ns = read_process_clock_ns(process->pid);;
         last_ns = cpu_ns, cpu_ns = read_process_clock_ns(process->pid)) {
        if (cpu_ns - last_ns < LEAST_PROGRESS_NS && last_ns > 0)
            return false;
        if (poll(&(struct pollfd){process->socket, POLLRDHUP, 0}, 1, PATIENCE_MS) != 0)
            return true;
    }
}

void recorder_process_await(struct recorder_process *recorder) {
    recorder->is_stuck = recorder->process.pid > 0 && !await_end(&recorder->process);
    if (recorder->is_stuck)
        say("the recorder of other processes (pid %d) is stuck, so the log may lack its end",
            (int)recorder->process.pid);
}

bool recorder_process_reap(struct recorder_process *recorder) {
    const struct side_process *process = &recorder->process;
    int status = 0;
    bool has_ended = process->pid > 0 && !recorder->is_stuck &&
                     waitpid(process->pid, &status, 0) == process->pid;
    if (process->socket >= 0)
        close(process->socket);
    if (has_ended && WIFSIGNALED(status))
        say("the recorder of other processes was ended by a signal (%s)",
            strsignal(WTERMSIG(status)));
    return has_ended && status == 0;
}
