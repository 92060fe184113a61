#include "run/witness.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A sender that goes through a list of processes may reach prof-run first.
enum { PATIENCE_NS = 20 * 1000 * 1000 };

static _Noreturn void testify(int socket) {
    side_process_take_name("signal-witness");
    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        bool has_seen = sigtimedwait(&wanted, NULL, &(struct timespec){0, PATIENCE_NS}) == number;
        send(socket, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_init(struct witness *witness) {
    if (side_process_fork(&witness->process))
        testify(witness->process.socket);
}

void witness_deinit(struct witness *witness) {
    const struct side_process *process = &witness->process;
    if (process->socket >= 0)
        close(process->socket);
    if (process->pid > 0 && kill(process->pid, SIGKILL) == 0)
        waitpid(process->pid, NULL, 0);
}

bool witness_has_seen(const struct witness *witness, int number) {
    bool has_seen = false;
    return side_process_ask(&witness->process, number, &has_seen, sizeof has_seen) && has_seen;
}
