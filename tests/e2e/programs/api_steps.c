// Runs the steps in its arguments, and prints what each control call returns.
#include "support/burn.h"
#include "support/signals.h"

#include <libprof.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

DEFINE_BURN(first)
DEFINE_BURN(second)
DEFINE_BURN(third)
DEFINE_BURN(slow_layout)

#define SECONDS 0.08

static prof_cause cause;
static volatile sig_atomic_t handled;

// Unlike the burners it hardly ever enters the kernel.
static void compute(double seconds) {
    FOR_CPU_SECONDS(seconds)
        for (int i = 0; i < 3000000; i++)
            USE(&i);
}

FRAME void invalidate(void) { cause = prof_cause_capture(); }
FRAME void set_width(void) {
    PROF_LABEL("style");
    invalidate();
}

FRAME void *reflow(void *unused) {
    prof_time start = prof_now();
    usleep(20 * 1000);
    prof_marker_with_cause("reflow", "3 boxes", 0, start, cause);
    return unused;
}

FRAME void mark(void) { prof_marker("checkpoint", "some text", PROF_WITH_STACK); }

FRAME void event_loop(int is_asleep) {
    for (int turn = 0; turn < 20; turn++) {
        prof_heartbeat();
        if (turn != 10)
            first(0.001);
        else if (is_asleep)
            usleep(200 * 1000);
        else
            slow_layout(0.2);
        prof_heartbeat_idle();
        usleep(turn == 5 ? 300 * 1000 : 1000);
    }
}

FRAME void *named_thread(void *name) {
    pthread_setname_np(pthread_self(), name);
    third(SECONDS);
    usleep(100 * 1000);
    return NULL;
}

FRAME void *stopping_thread(void *unused) {
    printf("%d ", prof_stop());
    return unused;
}

static void run_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0 &&
          pthread_join(thread, NULL) == 0);
}

static void await(int is_recording) {
    for (int i = 0; prof_is_recording() != is_recording; i++) {
        CHECK(i < 20000);
        usleep(1000);
    }
}

static void note_signal(int number) { handled += number > 0; }

static sigjmp_buf landing;
static void jump_out(int number) { siglongjmp(landing, number); }

// The text cannot be read, so the marker is left by a jump.
static void abandon_marker(void) {
    signal(SIGSEGV, jump_out);
    if (!sigsetjmp(landing, 1))
        prof_marker("never", (const char *)16, 0);
}

// Each of these jumps most likely leaves a marker in the midst of copying its large stack.
FRAME void abandon_stacks(void) {
    static volatile int jumps;
    char room[1 << 20];
    memset(room, 1, sizeof room);
    USE(room);
    signal(SIGALRM, jump_out);
    while (jumps < 200) {
        if (sigsetjmp(landing, 1) == 0) {
            usleep(1000);
            ualarm(30, 0);
            mark();
            for (;;)
                pause();
        }
        jumps++;
    }
    usleep(200 * 1000);
    prof_marker("last", NULL, PROF_WITH_STACK);
    USE(room);
}

// A marker measures its name and its text, takes room, and then copies them. Each has a page here,
// and only the one that faulted last can be read. So the third fault comes while the room is held.
static char *marker_pages;
static size_t page_bytes;
static volatile sig_atomic_t faults;

static void turn_page_or_exit(int number, siginfo_t *fault, void *context) {
    (void)number, (void)context;
    CHECK(mprotect(marker_pages, 2 * page_bytes, PROT_NONE) == 0);
    if (++faults == 3)
        pthread_exit(marker_pages); // NOLINT(bugprone-signal-handler)
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_bytes;
    CHECK(mprotect(page, page_bytes, PROT_READ) == 0);
}

FRAME void *mark_on_large_stack(void *name) {
    char room[1 << 20];
    memset(room, 1, sizeof room);
    USE(room);
    prof_marker(name, name == marker_pages ? marker_pages + page_bytes : NULL, PROF_WITH_STACK);
    USE(room);
    return NULL;
}

static void exit_within_markers(void) {
    page_bytes = (size_t)getpagesize();
    marker_pages = mmap(NULL, 2 * page_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(marker_pages != MAP_FAILED);
    marker_pages[0] = marker_pages[page_bytes] = 'x';
    CHECK(mprotect(marker_pages, 2 * page_bytes, PROT_NONE) == 0);
    struct sigaction action = {.sa_sigaction = turn_page_or_exit, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    for (int i = 0; i < 64; i++) {
        faults = 0;
        CHECK(result_of(start_thread(mark_on_large_stack, marker_pages)) == marker_pages);
    }
    usleep(200 * 1000);
    mark_on_large_stack("last");
}

static void restart_and_jump_out(int number) {
    CHECK(prof_stop() == 0 && prof_start(NULL) == 0);
    jump_out(number);
}

static void restart_within_markers(void) {
    handle(SIGSEGV, restart_and_jump_out, 0);
    for (volatile int i = 0; i < 100; i++)
        if (!sigsetjmp(landing, 1))
            prof_marker("never", (const char *)16, 0);
}

static volatile sig_atomic_t resumed;

static void try_to_resume(int number) {
    (void)number;
    if (resumed == -EALREADY)
        resumed = prof_resume();
}

// Prints what a control call returns once a signal has caught the call that `kind` names.
static void resume_within(const char *kind) {
    resumed = -EALREADY;
    handle(SIGALRM, try_to_resume, SA_RESTART);
    ualarm(3000, 3000);
    while (resumed == -EALREADY) {
        if (strcmp(kind, "unshare") == 0)
            CHECK(unshare(0) == 0);
        else if (fork() == 0)
            raise(SIGKILL);
        wait(NULL);
    }
    ualarm(0, 0);
    printf("%d ", resumed);
}

static void *restart_for_ever(void *unused) {
    // NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    while (prof_start(NULL) <= 0)
        prof_stop();
    return unused;
}

static void cancel_restarts(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, restart_for_ever, NULL) == 0 && usleep(20 * 1000) == 0);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    prof_stop();
}

static void walk_in_strict_mode(void) {
    void *addresses[8];
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    syscall(SYS_exit, prof_backtrace(addresses, 8) < 3);
}

static void read_toggle_late(const sigset_t *all) {
    struct signalfd_siginfo signal;
    int descriptor = signalfd(-1, all, SFD_NONBLOCK);
    kill(getpid(), SIGUSR2);
    usleep(800 * 1000);
    CHECK(read(descriptor, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGUSR2);
}

static int is(const char *step, const char *name) { return strcmp(step, name) == 0; }

static int control(const char *step, const char *value) {
    int result;
    errno = EDOM;
    if (is(step, "start"))
        result = prof_start(value);
    else if (is(step, "stop"))
        result = prof_stop();
    else if (is(step, "pause"))
        result = prof_pause();
    else if (is(step, "resume"))
        result = prof_resume();
    else if (is(step, "recording"))
        result = prof_is_recording();
    else
        return 0;
    CHECK(errno == EDOM);
    return printf("%d ", result);
}

static int use_signal(const char *step, const char *value) {
    sigset_t all;
    sigfillset(&all);
    if (is(step, "toggle"))
        kill(getpid(), SIGUSR2);
    else if (is(step, "handle"))
        CHECK(signal(SIGUSR2, note_signal) == SIG_DFL);
    else if (is(step, "unhandle"))
        printf("%d ", signal(SIGUSR2, SIG_DFL) == note_signal ? handled : -1);
    else if (is(step, "ignore"))
        signal(SIGUSR2, SIG_IGN);
    else if (is(step, "sigwait"))
        CHECK(sigwaitinfo(&all, NULL) == SIGUSR2);
    else if (is(step, "signalfd"))
        read_toggle_late(&all);
    else if (is(step, "abandon"))
        abandon_marker();
    else if (is(step, "abandon_stacks"))
        abandon_stacks();
    else if (is(step, "exit_within_markers"))
        exit_within_markers();
    else if (is(step, "restart_within_markers"))
        restart_within_markers();
    else if (is(step, "resume_within") && value)
        resume_within(value);
    else if (is(step, "cancel"))
        cancel_restarts();
    else if (is(step, "strict"))
        walk_in_strict_mode();
    else if (is(step, "block"))
        sigprocmask(SIG_BLOCK, &all, NULL);
    else
        return 0;
    return 1;
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 1; i < count; i++) {
        char *step = arguments[i], *value = strchr(step, ':');
        if (value)
            *value++ = '\0';
        int number = value ? (int)strtol(value, NULL, 10) : 0;
        if (control(step, value) || use_signal(step, value))
            continue;
        if (is(step, "first"))
            first(SECONDS);
        else if (is(step, "second"))
            second(SECONDS);
        else if (is(step, "third"))
            third(SECONDS);
        else if (is(step, "compute"))
            compute(number / 1000.0);
        else if (is(step, "await"))
            await(number);
        else if (is(step, "while_recording"))
            while (prof_is_recording())
                second(0.001);
        else if (is(step, "sleep"))
            usleep(number * 1000);
        else if (is(step, "name"))
            prctl(PR_SET_NAME, value);
        else if (is(step, "thread"))
            run_thread(named_thread, value);
        else if (is(step, "stop_elsewhere"))
            run_thread(stopping_thread, NULL);
        else if (is(step, "cause"))
            set_width();
        else if (is(step, "reflow"))
            run_thread(reflow, NULL);
        else if (is(step, "mark"))
            while (number-- > 0)
                mark();
        else if (is(step, "loop"))
            event_loop(number);
        else if (is(step, "setuid"))
            CHECK(setuid(number) == 0);
        else if (is(step, "fork") && fork() != 0)
            return wait(&number) < 0 || number != 0;
        else if (is(step, "exec"))
            execv(arguments[i] = arguments[0], arguments + i);
        else if (is(step, "unprofiled"))
            execve(arguments[i] = arguments[0], arguments + i, (char *[]){NULL});
        else if (is(step, "beat"))
            prof_heartbeat();
        else if (is(step, "die"))
            raise(SIGKILL);
    }
    return 0;
}
