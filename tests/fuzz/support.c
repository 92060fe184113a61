#include "fuzz/support.h"

#include <fcntl.h>
#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

// libFuzzer's own limit counts wall time, which proves little on a busy machine. It takes SIGUSR1
// as the request to finish.
__attribute__((constructor)) static void limit_cpu_time(void) {
    const char *seconds = getenv("FUZZ_CPU_SECONDS");
    if (!seconds)
        return;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    struct itimerspec limit = {.it_value.tv_sec = strtol(seconds, NULL, 10)};
    FUZZ_REQUIRE(limit.it_value.tv_sec > 0);
    FUZZ_REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    FUZZ_REQUIRE(timer_settime(timer, 0, &limit, NULL) == 0);
}

size_t fuzz_read_memory(void *memory, void *to, uintptr_t from, size_t bytes) {
    const struct fuzz_memory *input = memory;
    size_t offset = from - input->base;
    size_t count = offset < input->bytes.size ? MIN(bytes, input->bytes.size - offset) : 0;
    if (count > 0)
        memcpy(to, input->bytes.start + offset, count);
    return count;
}

struct fuzz_bytes fuzz_take_part(struct fuzz_bytes *input) {
    const uint8_t *end = memmem(input->start, input->size, FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR));
    struct fuzz_bytes part = {input->start, end ? (size_t)(end - input->start) : input->size};
    size_t taken = part.size + (end ? strlen(FUZZ_SEPARATOR) : 0);
    *input = (struct fuzz_bytes){input->start + taken, input->size - taken};
    return part;
}

char *fuzz_string(struct fuzz_bytes bytes) {
    return strndup((const char *)bytes.start, bytes.size);
}

void fuzz_touch(const void *start, size_t size) {
    FUZZ_REQUIRE(!__asan_region_is_poisoned((void *)start, size));
}

const char *fuzz_write_file(const char *name, struct fuzz_bytes content) {
    static char path[PATH_MAX], own_folder[] = P_tmpdir "/libprof-fuzz-XXXXXX";
    static const char *folder;
    if (!folder)
        folder = getenv("FUZZ_FOLDER") ? getenv("FUZZ_FOLDER") : mkdtemp(own_folder);
    FUZZ_REQUIRE(folder);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int descriptor = open(path, O_WRONLY | O_CREAT, 0600);
    FUZZ_REQUIRE(write(descriptor, content.start, content.size) == (ssize_t)content.size);
    FUZZ_REQUIRE(ftruncate(descriptor, (off_t)content.size) == 0);
    close(descriptor);
    return path;
}
