#include "run/command_process.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/witness.h"

// Any other question is a set of options for waitid.
enum { QUESTION_REAP = 0 };

// Returns 0 when there is no signal, but something on `socket`.
static int await_signal(int socket, siginfo_t *signal) {
    enum { BLIND_WAIT_MS = 10 };
    sigset_t all;
    sigfillset(&all);
    if (socket < 0)
        return sigwaitinfo(&all, signal);
    struct pollfd places[] = {{socket, POLLIN, 0}, {signalfd(-1, &all, SFD_CLOEXEC), POLLIN, 0}};
    poll(places, 2, places[1].fd < 0 ? BLIND_WAIT_MS : -1);
    close(places[1].fd);
    int number = sigtimedwait(&all, signal, &(struct timespec){0, 0});
    return number < 0 && places[0].revents ? 0 : number;
}

static void look(pid_t command, int kinds, siginfo_t *news) {
    if (waitid(P_PID, (id_t)command, news, kinds | WNOHANG) != 0)
        news->si_pid = 0;
}

static void reap(pid_t command, struct child_end *end) {
    struct rusage usage = {0};
    wait4(command, &end->status, 0, &usage);
    end->cpu_ns = usage_cpu_ns(&usage);
}

// Only a queued signal may name another sender.
static void relay(siginfo_t *signal, pid_t launcher, const struct witness *witness) {
    int number = signal->si_signo;
    if (number == SIGCONT || (number != SIGCHLD && witness_has_seen(witness, number)))
        return;
    signal->si_code = SI_QUEUE;
    syscall(SYS_rt_sigqueueinfo, launcher, number, signal);
}

// False after the last answer.
static bool answer(pid_t command, int socket) {
    int question;
    if (recv(socket, &question, sizeof question, MSG_WAITALL) != sizeof question)
        return false;
    if (question == QUESTION_REAP) {
        struct child_end end = {0};
        reap(command, &end);
        send(socket, &end, sizeof end, MSG_NOSIGNAL);
        return false;
    }
    siginfo_t news = {0};
    look(command, question, &news);
    return send(socket, &news, sizeof news, MSG_NOSIGNAL) == sizeof news;
}

void command_process_stand_in(pid_t command, pid_t launcher, int socket) {
    side_process_take_name("command-parent");
    struct witness witness;
    witness_init(&witness);
    const pid_t pids[] = {command, getpid()};
    send(socket, pids, sizeof pids, MSG_NOSIGNAL);
    for (bool is_needed = true; is_needed;) {
        siginfo_t signal;
        int number = await_signal(socket, &signal);
        if (number > 0)
            relay(&signal, launcher, &witness);
        else if (number == 0)
            is_needed = answer(command, socket);
    }
    witness_deinit(&witness);
    _exit(0);
}

bool command_process_meet(struct command_process *process, int socket) {
    pid_t pids[2];
    if (recv(socket, pids, sizeof pids, MSG_WAITALL) != sizeof pids)
        return false;
    *process = (struct command_process){pids[0], {pids[1], socket}};
    return true;
}

int command_process_await_signal(const struct command_process *process, siginfo_t *signal) {
    return await_signal(process->stand_in.socket, signal);
}

bool command_process_has_news(const struct command_process *process, int kinds, siginfo_t *news) {
    *news = (siginfo_t){0};
    if (process->stand_in.pid < 0) {
        look(process->pid, kinds, news);
    } else if (!side_process_ask(&process->stand_in, kinds, news, sizeof *news)) {
        news->si_code = CLD_KILLED;
        return kinds & WEXITED;
    }
    return news->si_pid == process->pid;
}

void command_process_reap(struct command_process *process, struct child_end *end) {
    struct child_end told = {.status = SIGKILL};
    if (process->stand_in.pid < 0) {
        reap(process->pid, &told);
    } else {
        side_process_ask(&process->stand_in, QUESTION_REAP, &told, sizeof told);
        close(process->stand_in.socket);
    }
    end->status = told.status;
    end->cpu_ns = told.cpu_ns;
}
