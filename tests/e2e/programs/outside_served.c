// A client that never rests, and a server that runs out of work as soon as the client pauses.
// They share the eventfd that is named by the second argument. The server starts after "ready" and
// a line of input.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

static long read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec % 1000 * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) static void work(long duration_ns) {
    for (long start = read_ns(CLOCK_MONOTONIC);
         labs(read_ns(CLOCK_MONOTONIC) - start) < duration_ns;) {
    }
}

int main(int count, char **arguments) {
    if (count != 3)
        return 1;
    int requests = atoi(arguments[2]);
    if (strcmp(arguments[1], "client") == 0)
        while (eventfd_write(requests, 1) == 0)
            work(12000);
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    for (eventfd_t taken; read_ns(CLOCK_PROCESS_CPUTIME_ID) < 300000000; work(6000))
        if (eventfd_read(requests, &taken) != 0)
            return 1;
    return 0;
}
