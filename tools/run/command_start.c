#include "run/command_start.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/message.h"
#include "common/proc.h"
#include "preload/worker/board.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

struct plan {
    char *const *words;
    struct outside_order order;
    const struct signal_state *inherited;
    pid_t launcher;
    // The ends of a socket, which carries the word to go ahead and the error of a failed exec.
    int our_end, commands_end;
};

static _Noreturn void become_command(const struct plan *plan, pid_t parent) {
    // The one signal that cannot be passed on.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
        raise(SIGKILL);
    if (plan->order.awaits_exec) {
        close(plan->our_end);
        prctl(PR_SET_PTRACER, plan->launcher); // so that Yama admits the recorder's deputy too
        recv(plan->commands_end, &(char){0}, 1, 0);
    }
    sigaction(SIGCHLD, &plan->inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &plan->inherited->mask, NULL);
    execvpe(plan->words[0], plan->words, plan->order.environment);
    int error = errno;
    _exit(write(plan->commands_end, &error, sizeof error) < 0 ? STATUS_CANNOT_RUN
                                                              : STATUS_NOT_FOUND);
}

static pid_t fork_command(const struct plan *plan) {
    pid_t parent = getpid();
    if (plan->order.board)
        plan->order.board->commands_parent = (uint64_t)parent;
    pid_t child = fork();
    if (child == 0)
        become_command(plan, parent);
    if (child > 0)
        close(plan->commands_end);
    return child;
}

static bool start_beside_recorder(const struct plan *plan, struct command_process *command,
                                  struct recorder_process *recorder) {
    *command = (struct command_process){fork_command(plan), {-1, -1}};
    if (command->pid < 0)
        return false;
    struct outside_order order = plan->order;
    order.pids = &command->pid;
    order.pid_count = 1;
    recorder_process_start(recorder, order, plan->our_end);
    return true;
}

static _Noreturn void become_ancestor(struct plan plan, int control, int line) {
    close(plan.our_end);
    plan.our_end = -1;
    pid_t stand_in = fork();
    if (stand_in == 0) {
        close(control);
        pid_t command = fork_command(&plan);
        if (command < 0)
            _exit(0);
        command_process_stand_in(command, plan.launcher, line);
    }
    close(line);
    close(plan.commands_end);
    recorder_process_record_descendant(plan.order, control, stand_in);
}

// False, with nothing left running, where there is no room for so many processes.
static bool start_below_recorder(const struct plan *plan, struct command_process *command,
                                 struct recorder_process *recorder) {
    int line[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0)
        return false;
    if (side_process_fork(&recorder->process)) {
        close(line[0]);
        become_ancestor(*plan, recorder->process.socket, line[1]);
    }
    close(line[1]);
    if (!command_process_meet(command, line[0])) {
        close(line[0]);
        recorder_process_await(recorder);
        recorder_process_reap(recorder);
        return false;
    }
    close(plan->commands_end);
    recorder_process_name_descendant(recorder, &plan->order, command->pid);
    return true;
}

static bool admits_only_ancestors(void) {
    char scope[8];
    return proc_read(scope, sizeof scope, "/proc/sys/kernel/yama/ptrace_scope") && scope[0] == '1';
}

static _Noreturn void explain_failure(const char *program, int error) {
    bool is_missing = error == ENOENT && access(program, F_OK) != 0;
    if (error != ENOENT || is_missing)
        say("cannot run %s: %s", program, strerror(error));
    else if (strchr(program, '/'))
        say("cannot run %s: its interpreter or dynamic loader is missing", program);
    else
        say("cannot run %s: it is not on PATH; write ./%s", program, program);
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct command_process command_start(char *const *words, struct outside_order order,
                                     const struct signal_state *inherited,
                                     struct recorder_process *recorder) {
    int ends[2], error;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot start %s: %s", words[0], strerror(errno));
    const struct plan plan = {words, order, inherited, getpid(), ends[0], ends[1]};
    struct command_process command;
    if (!(admits_only_ancestors() && start_below_recorder(&plan, &command, recorder)) &&
        !start_beside_recorder(&plan, &command, recorder))
        fail("cannot start %s: %s", words[0], strerror(errno));
    if (order.awaits_exec)
        send(plan.our_end, "", 1, MSG_NOSIGNAL);
    if (read(plan.our_end, &error, sizeof error) > 0)
        explain_failure(words[0], error);
    close(plan.our_end);
    return command;
}
