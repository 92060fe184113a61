// outside_mended CASE: after "ready" and a line of input, new threads make a long call
// until one stays traced in it. Then CASE happens, and the program prints how the call has ended.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 12, MOST_TRIES = 2000, MOST_DELAY_US = 1000 };
enum { BYTES = 8 << 20, MESSAGES = 400, EVENTS = 4096, TIMEOUT_US = 200000 };

static struct try {
    pthread_t thread;
    sem_t start;
    atomic_int tid;
    atomic_bool is_calling, has_returned;
}
tries[THREADS];

static const char *name;
static char bytes[BYTES];
static int ends[2]; // the caller's and its peer's
static long result, wanted;

static bool is(const char *other) { return strcmp(name, other) == 0; }

static aio_context_t queue;

// Each is done at once.
static void request_reads(size_t count) {
    static struct iocb request = {.aio_lio_opcode = IOCB_CMD_PREAD}, *list[EVENTS];
    if (!queue && syscall(SYS_io_setup, EVENTS, &queue) == 0)
        request.aio_fildes = (unsigned)open("/dev/zero", O_RDONLY);
    request.aio_data = count;
    for (size_t i = 0; i < count; i++)
        list[i] = &request;
    if (syscall(SYS_io_submit, queue, count, list) != (long)count)
        abort();
}

// The last result is another thread's. They go to new pages, so that the call runs for longer.
static long await_events(void) {
    static struct io_event events[EVENTS] __attribute__((aligned(4096)));
    madvise(events, sizeof events, MADV_DONTNEED);
    wanted = EVENTS;
    long count = syscall(SYS_io_getevents, queue, EVENTS, EVENTS, events, NULL);
    return count - (events[EVENTS - 1].data != 1);
}

static long call(void) {
    if (is("events"))
        return await_events();
    static struct mmsghdr messages[MESSAGES];
    struct iovec part = {bytes, 1};
    for (size_t i = 0; i < MESSAGES; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &part, .msg_iovlen = 1};
    return is("recvmmsg")   ? recvmmsg(ends[0], messages, MESSAGES, 0, NULL)
           : is("sendmmsg") ? sendmmsg(ends[0], messages, MESSAGES, 0)
           : is("timeout")  ? recv(ends[0], bytes, BYTES, MSG_WAITALL)
                            : write(ends[0], bytes, BYTES);
}

static void *make_call(void *context) {
    struct try *try = context;
    try->tid = gettid();
    sem_wait(&try->start);
    struct rusage used = {0};
    while (used.ru_nvcsw < 3 && used.ru_utime.tv_usec + used.ru_stime.tv_usec < 50000)
        getrusage(RUSAGE_THREAD, &used); // until it is being stopped
    for (clock_t until = clock() + random() % MOST_DELAY_US; clock() < until;) {
    }
    try->is_calling = true;
    result = call();
    try->has_returned = true;
    return NULL;
}

static void prepare(struct try *try) {
    try->is_calling = try->has_returned = false;
    sem_init(&try->start, 0, 0);
    pthread_create(&try->thread, NULL, make_call, try);
}

static bool has_status(const struct try *try, const char *line) {
    char text[4096] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/status", try->tid + 0);
    FILE *file = fopen(text, "r");
    bool has_line = file && fread(text, 1, sizeof text - 1, file) && strstr(text, line);
    if (file)
        fclose(file);
    return has_line;
}

// Returns whether the call has ended, or sleeps under a tracer.
static bool begin(struct try *try) {
    bool has_messages = strstr(name, "mmsg") || is("events");
    wanted = has_messages ? MESSAGES : BYTES;
    if (socketpair(AF_UNIX, has_messages ? SOCK_SEQPACKET : SOCK_STREAM, 0, ends) != 0)
        abort();
    if (!has_messages) // so that the call runs for longer
        setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){BYTES / 8}, sizeof(int));
    if (is("timeout"))
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, TIMEOUT_US},
                   sizeof(struct timeval));
    while ((is("timeout") || is("recvmmsg")) && send(ends[1], bytes, 1, MSG_DONTWAIT) > 0) {
    }
    if (is("events"))
        request_reads(EVENTS - 1);
    sem_post(&try->start);
    for (int sleeps = 0; !try->has_returned && sleeps < 2; usleep(1000))
        sleeps = try->is_calling && has_status(try, "State:\tS") ? sleeps + 1 : 0;
    return try->has_returned || !has_status(try, "TracerPid:\t0");
}

static void take_signal(int number) { (void)number; }

static void act(const struct try *try) {
    if (is("hangup") && recv(ends[1], bytes, BYTES / 2, MSG_WAITALL) > 0 && usleep(20000) == 0)
        shutdown(ends[1], SHUT_RDWR);
    if (is("events"))
        request_reads(1);
    if (is("handled"))
        pthread_kill(try->thread, SIGUSR1);
    if (is("cancel"))
        pthread_cancel(try->thread);
    if (is("continued"))
        kill(getpid(), SIGCONT);
    for (int i = 0; is("timeout") && i < 400 && !try->has_returned; i++, usleep(10000))
        send(ends[1], bytes, 1, MSG_DONTWAIT);
    if (is("timeout") && !try->has_returned)
        puts("late");
    while (is("recvmmsg") && !try->has_returned)
        send(ends[1], bytes, 1, MSG_DONTWAIT);
    while ((is("sendmmsg") || is("continued")) && !try->has_returned)
        recv(ends[1], bytes, BYTES, MSG_DONTWAIT);
}

int main(int count, char **words) {
    name = words[count - 1];
    signal(SIGUSR1, take_signal);
    for (size_t i = 0; i < THREADS; i++)
        prepare(&tries[i]);
    if (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    for (size_t i = 0; i < MOST_TRIES; i++) {
        struct try *try = &tries[i % THREADS];
        void *end;
        bool is_met = begin(try);
        if (is_met || is("events"))
            act(try);
        else
            pthread_cancel(try->thread);
        pthread_join(try->thread, &end);
        if (is_met)
            return puts(end == PTHREAD_CANCELED ? "cancelled"
                        : result == wanted      ? "whole"
                        : result > 0            ? "short"
                                                : "failed") < 0;
        close(ends[0]);
        close(ends[1]);
        prepare(try);
    }
    return puts("never met") < 0;
}
