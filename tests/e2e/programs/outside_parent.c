// A thread works while its children end, and another waits in epoll_wait. After "ready" and a line
// of input, it prints how often that wait has failed.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 100 };

static atomic_int failed_waits;

static void *wait_for_nothing(void *unused) {
    struct epoll_event event;
    for (int poller = epoll_create1(0);;)
        failed_waits += epoll_wait(poller, &event, 1, -1) < 0;
    return unused;
}

int main(void) {
    pthread_t thread;
    int gate[2];
    if (pipe(gate) != 0 || pthread_create(&thread, NULL, wait_for_nothing, NULL) != 0)
        return 1;
    for (useconds_t i = 0; i < CHILDREN; i++)
        if (fork() == 0) {
            close(gate[1]);
            _exit(read(gate[0], &(char){0}, 1) != 0 || usleep(3000 * i) != 0);
        }
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    close(gate[1]);
    while (waitpid(-1, NULL, WNOHANG) >= 0)
        for (volatile int i = 0; i < 100000; i++) {
        }
    printf("%d\n", failed_waits + 0);
    return 0;
}
