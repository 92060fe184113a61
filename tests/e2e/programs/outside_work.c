// outside_work STEP...: work for a recorder in another process. It needs no more than any libc has.
// A step is NAME=SECONDS, `ready` (says so, and waits for a line), `exec COMMAND...` or
// `exec-in-thread COMMAND...`.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static volatile unsigned long sink;
static double seconds;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static FRAME void burn(void) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < 200000; i++)
            sink++;
}

static FRAME void *in_thread(void *unused) {
    burn();
    sink += 2;
    return unused;
}

static FRAME void in_child(void) {
    burn();
    _exit(0);
}

static FRAME void descend(int depth) { // NOLINT(misc-no-recursion)
    volatile char room[1000];
    room[0] = 1;
    if (depth > 0)
        descend(depth - 1);
    else
        burn();
    sink += (unsigned long)room[0];
}

static FRAME void in_kernel(void) {
    static char bytes[4096];
    int source = open("/dev/urandom", O_RDONLY);
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < 20; i++)
            sink += (unsigned long)read(source, bytes, sizeof bytes);
}

// One call that takes many milliseconds, and must get all its bytes.
static void fill(const char *call) {
    static char bytes[24 << 20];
    int source = open("/dev/urandom", O_RDONLY);
    ssize_t got = !strcmp(call, "read")    ? read(source, bytes, sizeof bytes)
                  : !strcmp(call, "readv") ? readv(source, &(struct iovec){bytes, sizeof bytes}, 1)
                                           : getrandom(bytes, sizeof bytes, 0);
    if (got != sizeof bytes)
        exit(3);
}

static FRAME void take_nap(void) {
    usleep((useconds_t)(seconds * 1e6));
    sink += 3;
}

static FRAME void in_handler(int number) {
    burn();
    sink += (unsigned long)number;
}

static FRAME void on_alternate_stack(void) {
    static char room[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sink += 4;
}

static void *exec_after_work(void *words) {
    burn();
    execv(*(char **)words, words);
    exit(1);
}

static FRAME void take_step(const char *name) {
    pthread_t thread;
    if (!strcmp(name, "burn"))
        burn();
    else if (!strcmp(name, "deep"))
        descend(200);
    else if (!strcmp(name, "kernel"))
        in_kernel();
    else if (!strncmp(name, "fill-", strlen("fill-")))
        fill(name + strlen("fill-"));
    else if (!strcmp(name, "nap"))
        take_nap();
    else if (!strcmp(name, "handler"))
        on_alternate_stack();
    else if (!strcmp(name, "undumpable"))
        prctl(PR_SET_DUMPABLE, 0);
    else if (!strcmp(name, "daemon") && daemon(1, 1) != 0)
        exit(1);
    else if (!strcmp(name, "thread") && pthread_create(&thread, NULL, in_thread, NULL) == 0)
        pthread_join(thread, NULL);
    else if (!strcmp(name, "child") && fork() == 0)
        in_child();
    wait(NULL);
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        char *value = strchr(words[i], '=');
        if (!strcmp(words[i], "exec"))
            return execv(words[i + 1], words + i + 1);
        pthread_t thread;
        if (!strcmp(words[i], "exec-in-thread")) // which first works as long as the last step
            return pthread_create(&thread, NULL, exec_after_work, words + i + 1) || pause();
        if (!value && (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF))
            return 1;
        if (value) {
            *value = '\0';
            seconds = strtod(value + 1, NULL);
            take_step(words[i]);
        }
    }
    return 0;
}
