// Runs wave after wave of threads, and expects its mappings, address space and timers to return
// to where they were. A server with a thread for each request would otherwise run out.
// First it reads and deletes a key that it never created, as a library does that was never used.
// expect-frames: burn_in_request
// emulator-limit: qemu's own memory grows with each thread, and counts as the host's
#include "support/burn.h"

enum { WAVES = 6, THREADS = 100, PATIENCE_STEPS = 500 };

struct usage {
    long mappings, timers, pages;
};

DEFINE_BURN(burn_in_request)

static void *request_thread(void *unused) {
    burn_in_request(0.0003);
    return unused;
}

// Kernels built without checkpoint support have no list of timers.
static long count_lines(const char *path) {
    long lines = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    for (int letter; (letter = getc(file)) != EOF;)
        lines += letter == '\n';
    fclose(file);
    return lines;
}

static struct usage measure(void) {
    struct usage usage = {count_lines("/proc/self/maps"), count_lines("/proc/self/timers") / 4, 0};
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%ld", &usage.pages) == 1 && fclose(sizes) == 0);
    return usage;
}

// The margins leave room for caches, and none for a leak of one mapping or 128 KiB by each thread.
static int is_back_to(struct usage before) {
    struct usage now = measure();
    return now.mappings < before.mappings + THREADS && now.timers < before.timers + 10 &&
           (now.pages - before.pages) * getpagesize() < 48 << 20;
}

int main(void) {
    static pthread_key_t key;
    CHECK(pthread_getspecific(key) == NULL && pthread_key_delete(key) == EINVAL);
    on_threads(THREADS, request_thread);
    struct usage before = measure();
    for (int wave = 1; wave < WAVES; wave++)
        on_threads(THREADS, request_thread);
    for (int step = 0; !is_back_to(before); step++)
        CHECK(step < PATIENCE_STEPS && usleep(10000) == 0);
    return ok();
}
