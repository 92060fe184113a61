// Labels say what a function is working on; start and stop pick the phase that matters.
//
//   PROFILE_START=manual prof-run -- build/examples/labels
#include <libprof.h>
#include <stdio.h>
#include <string.h>

// Keeps the functions of so small a program apart in its profile.
#define NOINLINE __attribute__((noinline))

static uint32_t checksum = 1;

static NOINLINE void parse(unsigned bytes) {
    while (bytes--)
        checksum = (checksum ^ checksum >> 15) * 2654435761U;
}

static NOINLINE void warm_up(void) { parse(10000000); }

// In the profile: main;handle;request;GET /search;parse
static NOINLINE void handle(const char *path, unsigned bytes) {
    PROF_LABEL("request"); // until the block is left

    prof_label_pushf("GET %s", path);
    parse(bytes);
    prof_label_pop();
}

int main(void) {
    warm_up();

    // -ENOSYS: there is no preload. -EALREADY: it has been recording from the beginning.
    int error = prof_start("hz=2000");
    if (error && error != -ENOSYS && error != -EALREADY)
        fprintf(stderr, "cannot start the profiler: %s\n", strerror(-error));

    for (int i = 0; i < 10; i++) {
        handle("/index", 1000000);
        handle("/search", 3000000);
    }

    if (!error)
        prof_stop(); // the log is whole now
    printf("checksum %08x\n", checksum);
    return 0;
}
