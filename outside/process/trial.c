#include "outside/process/trial.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/proc.h"

int trial_of(int (*call)(void)) {
    uint64_t mode = 0;
    if (!proc_status_number(PROC_SELF.process, "Seccomp", 10, &mode) || mode == 0)
        return 0;
    int status;
    pid_t child = fork();
    if (child == 0) // whose death must leave no core file
        _exit(prctl(PR_SET_DUMPABLE, 0) == 0 ? call() : errno);
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}
