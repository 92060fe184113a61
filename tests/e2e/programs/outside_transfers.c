// outside_transfers: makes each kind of call that a signal would cut short, and prints those that
// came back short or garbled. Every call is the first of its thread, so nobody can foresee it.
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_BYTES = 8 << 20, ROUNDS = 4 };

static const struct job {
    const char *call, *file;
    size_t bytes;
} jobs[] = {
    {"write", "pipe", MOST_BYTES},    {"writev", "pipe", MOST_BYTES},
    {"write", "terminal", 256 << 10}, {"send", "tcp", MOST_BYTES},
    {"sendmsg", "unix", MOST_BYTES},  {"sendfile", "unix", MOST_BYTES},
    {"recv", "unix", MOST_BYTES},     {"recvmsg", "tcp", MOST_BYTES},
    {"copy", "file", MOST_BYTES},
};

static struct turn {
    const struct job *job;
    pthread_t thread;
    sem_t start;
    int ends[2]; // for reading and for writing
} turns[ROUNDS * sizeof jobs / sizeof *jobs];

static char sent[MOST_BYTES], got[MOST_BYTES];
static int source;

static void connect_tcp(int ends[2]) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){1 << 18}, sizeof(int));
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size) || connect(ends[1], (void *)&address, size))
        abort();
    ends[0] = accept(listener, NULL, NULL);
    close(listener);
}

static void open_ends(const char *file, int ends[2]) {
    struct termios raw = {0};
    cfmakeraw(&raw);
    if (!strcmp(file, "tcp"))
        connect_tcp(ends);
    else if (!strcmp(file, "file"))
        ends[0] = dup(ends[1] = memfd_create("copy", 0));
    else if (!strcmp(file, "pipe")   ? pipe(ends)
             : !strcmp(file, "unix") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends)
                                     : openpty(&ends[0], &ends[1], NULL, &raw, NULL))
        abort();
}

static bool receives(const struct job *job) { return !strncmp(job->call, "recv", strlen("recv")); }

static ssize_t transfer(const struct job *job, int descriptor) {
    char *bytes = receives(job) ? got : sent;
    size_t count = job->bytes, third = count / 3;
    struct iovec parts[] = {
        {bytes, third}, {NULL, 0}, {bytes + third, third}, {bytes + 2 * third, count - 2 * third}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 4};
    const char *call = job->call;
    return !strcmp(call, "write")      ? write(descriptor, bytes, count)
           : !strcmp(call, "writev")   ? writev(descriptor, parts, 4)
           : !strcmp(call, "send")     ? send(descriptor, bytes, count, MSG_NOSIGNAL)
           : !strcmp(call, "sendmsg")  ? sendmsg(descriptor, &message, 0)
           : !strcmp(call, "sendfile") ? sendfile(descriptor, source, &(off_t){0}, count)
           : !strcmp(call, "recv")     ? recv(descriptor, bytes, count, MSG_WAITALL)
           : !strcmp(call, "recvmsg")
               ? recvmsg(descriptor, &message, MSG_WAITALL)
               : copy_file_range(source, &(off_t){0}, descriptor, &(off_t){0}, count, 0);
}

static void *take_turn(void *context) {
    struct turn *turn = context;
    const struct job *job = turn->job;
    sem_wait(&turn->start);
    for (struct timespec used = {0}; used.tv_nsec < 4000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    int descriptor = turn->ends[!receives(job)];
    ssize_t done = transfer(job, descriptor);
    if (done != (ssize_t)job->bytes)
        printf("%s on a %s gave %zd\n", job->call, job->file, done);
    if (strcmp(job->file, "terminal") != 0) // which would drop what is unread
        close(descriptor);
    else if (done != (ssize_t)job->bytes)
        exit(1);
    return NULL;
}

// In small pieces, and with signals that are to have no effect.
static void serve(const struct turn *turn) {
    const struct job *job = turn->job;
    ssize_t part = 1;
    for (size_t at = 0, count = 0; at < job->bytes && part > 0; at += (size_t)part) {
        size_t wanted = job->bytes - at < 4096 ? job->bytes - at : 4096;
        part = receives(job) ? write(turn->ends[1], sent + at, wanted)
                             : read(turn->ends[0], got + at, job->bytes - at);
        if (++count % 32 == 0)
            pthread_kill(turn->thread, SIGWINCH);
    }
}

int main(void) {
    enum { COUNT = sizeof turns / sizeof *turns };
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < MOST_BYTES; i++)
        sent[i] = (char)(i % 251);
    source = memfd_create("source", 0);
    if (write(source, sent, MOST_BYTES) != MOST_BYTES)
        abort();
    for (size_t i = 0; i < COUNT; i++) {
        turns[i].job = &jobs[i / ROUNDS];
        sem_init(&turns[i].start, 0, 0);
        pthread_create(&turns[i].thread, NULL, take_turn, &turns[i]);
    }
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    for (struct turn *turn = turns; turn < turns + COUNT; turn++) {
        const struct job *job = turn->job;
        bool is_file = !strcmp(job->file, "file");
        memset(got, 0, job->bytes);
        open_ends(job->file, turn->ends);
        sem_post(&turn->start);
        if (!is_file)
            serve(turn);
        pthread_join(turn->thread, NULL);
        if ((is_file && read(turn->ends[0], got, job->bytes) < 0) ||
            memcmp(sent, got, job->bytes) != 0)
            printf("%s on a %s garbled its bytes\n", job->call, job->file);
        close(turn->ends[receives(job)]);
    }
    return 0;
}
