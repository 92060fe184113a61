#include "run/side_process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_MS = 100 };

bool side_process_fork(struct side_process *process) {
    int ends[2];
    *process = (struct side_process){-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t pid = fork();
    bool is_new = pid == 0;
    *process = (struct side_process){pid, ends[is_new]};
    close(ends[!is_new]);
    return is_new;
}

void side_process_take_name(const char *name) {
    prctl(PR_SET_NAME, name);
    memset(program_invocation_name, 0, strlen(program_invocation_name));
}

bool side_process_ask(const struct side_process *process, int question, void *answer,
                      size_t bytes) {
    if (process->pid < 0 || send(process->socket, &question, sizeof question, MSG_NOSIGNAL) < 0)
        return false;
    // The job may have been stopped, and only prof-run continued. SIGCONT is not sent without need,
    // since it wipes out a pending SIGTSTP.
    while (poll(&(struct pollfd){process->socket, POLLIN, 0}, 1, PATIENCE_MS) == 0)
        kill(process->pid, SIGCONT);
    return recv(process->socket, answer, bytes, MSG_WAITALL) == (ssize_t)bytes;
}
