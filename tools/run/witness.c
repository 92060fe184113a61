#include "run/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// A sender that goes through a list of processes may reach prof-run first.
enum { PATIENCE_NS = 20 * 1000 * 1000 };

static _Noreturn void testify(int socket) {
    // Whoever signals prof-run by its name must not hit this process as well.
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, 0, strlen(program_invocation_name));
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
    int ends[2];
    *witness = (struct witness){-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *witness = (struct witness){fork(), ends[0]};
    if (witness->pid == 0) {
        close(ends[0]);
        testify(ends[1]);
    }
    close(ends[1]);
}

void witness_deinit(struct witness *witness) {
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
}

bool witness_has_seen(const struct witness *witness, int number) {
    bool has_seen = false;
    if (witness->pid < 0)
        return false;
    kill(witness->pid, SIGCONT); // in case the job was stopped, and only prof-run continued
    return send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(witness->socket, &has_seen, sizeof has_seen) == sizeof has_seen && has_seen;
}
