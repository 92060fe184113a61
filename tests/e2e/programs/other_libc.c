// Uses a function of each family that the library hooks, and prints "ran" if all of them work.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf place;

static void jump(int number) { longjmp(place, number); }
static void *run(void *argument) { return argument; }

int main(int argc, char **argv) {
    pthread_t thread;
    void *result = NULL;
    int status = 1;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = jump, .sa_flags = SA_NODEFER}, NULL);
    if (!setjmp(place))
        return raise(SIGPROF) + 1;
#ifdef SYS_execveat // which these libcs have no function for
    if (syscall(SYS_execveat, AT_FDCWD, "", argv, NULL, 0) != -1 || errno != ENOENT)
        return 1;
#endif
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    void *self = dlopen(NULL, RTLD_NOW);
    if (waitpid(child, &status, 0) != child || status != 0 || !self || dlclose(self) != 0 ||
        pthread_create(&thread, NULL, run, argv) != 0 || pthread_join(thread, &result) != 0 ||
        result != argv || seteuid(geteuid()) != 0 || puts("ran") < 0 || fflush(stdout) != 0)
        return 1;
    return argc > 1 ? execv(argv[1], argv + 1) : 0;
}
