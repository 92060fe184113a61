// An event loop that uses the API, and is all inlined into main when optimised.
#include <libprof.h>
#include <time.h>

#define INLINED static inline __attribute__((always_inline))

static volatile unsigned long sink;

static long cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

INLINED void parse(long ms) {
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 200000; i++)
            sink += sink >> 3;
}

INLINED void handle(void) {
    prof_label_push("request");
    parse(60);
    prof_label_pop();
}

INLINED prof_cause invalidate(void) { return prof_cause_capture(); }

INLINED void reflow(prof_cause cause) {
    prof_marker_with_cause("layout", "3 boxes", PROF_WITH_STACK, 0, cause);
}

INLINED void save(void) { parse(200); }

int main(void) {
    handle();
    prof_cause cause = invalidate();
    prof_pause();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    prof_resume();
    reflow(cause);
    prof_heartbeat();
    save();
    prof_heartbeat_idle();
    return 0;
}
