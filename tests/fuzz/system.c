// What the library reads from the system around it. The first byte says what the rest is: a seccomp
// filter, the start of a file at the log's path, the text of every file in /proc, or the kernel's
// reply about sockets.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "channel/own_calls.h"
#include "common/log/chunk.h"
#include "fuzz/bpf.h"
#include "fuzz/support.h"
#include "process/filter_status.h"
#include "process/seccomp_filter.h"
#include "recorder/jit/dump.h"
#include "recorder/modules/image_file.h"
#include "recorder/subjects/descriptors.h"
#include "recorder/subjects/sockets.h"
#include "recorder/wall/blocked_stack.h"
#include "support/plain_target.h"
#include "worker/thread_rights.h"

// Whatever the evaluator calls harmless must be so when it is run.
static void read_filter(struct fuzz_bytes bytes) {
    struct sock_fprog filter = {(unsigned short)(bytes.size / sizeof *filter.filter), NULL};
    filter.filter = malloc(filter.len * sizeof *filter.filter);
    memcpy(filter.filter, bytes.start, filter.len * sizeof *filter.filter);

    static const int numbers[] = {SYS_futex, SYS_close_range, SYS_perf_event_open};
    static const uint64_t arguments[] = {0, 1, UINT64_MAX};
    bool spares_us = seccomp_filter_spares_us(&filter);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        bool may_harm = seccomp_filter_may_harm(&filter, numbers[i]);
        FUZZ_REQUIRE(!(spares_us && may_harm) ||
                     (numbers[i] == SYS_perf_event_open &&
                      (seccomp_filter_calls_to_avoid(&filter) & AVOID_PERF)));
        for (size_t j = 0; !may_harm && j < sizeof arguments / sizeof *arguments; j++) {
            struct seccomp_data call = {numbers[i], ARCH_AUDIT, 0, {arguments[j], j, j}};
            uint32_t verdict;
            if (!bpf_run(&filter, &call, &verdict))
                continue;
            uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
            FUZZ_REQUIRE(action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
                         (action == SECCOMP_RET_ERRNO && verdict != action));
        }
    }
    free(filter.filter);
}

static void read_log_head(struct fuzz_bytes bytes) {
    struct run_chunk run, again;
    if (!log_chunk_decode_run(bytes.start, bytes.size, &run))
        return;
    uint8_t chunk[RUN_CHUNK_MAX_BYTES];
    FUZZ_REQUIRE(log_chunk_decode_run(chunk, log_chunk_encode_run(chunk, &run), &again));
    FUZZ_REQUIRE(memcmp(&run, &again, sizeof run) == 0);
}

// The linker sends the code's calls here, so that /proc holds the input.
static char proc_file[PATH_MAX];

static const char *redirect(const char *path) {
    return strncmp(path, "/proc/", strlen("/proc/")) == 0 ? proc_file : path;
}

int __wrap_open(const char *path, int flags, mode_t mode) {
    return openat(AT_FDCWD, redirect(path), flags, mode);
}

__typeof__(fopen) __real_fopen;

FILE *__wrap_fopen(const char *path, const char *mode) {
    return __real_fopen(redirect(path), mode);
}

__attribute__((alias("__wrap_open"))) int __wrap_open64(const char *, int, mode_t);
__attribute__((alias("__wrap_fopen"))) FILE *__wrap_fopen64(const char *, const char *);

// Inputs are compared with the time since the boot and with the process's id, so both are fixed.
// Memory is still read from this process, and no other can have such an id.
static const struct process_facts fixed_process = {.pid = 9999999, .key = 1};

__typeof__(clock_gettime) __real_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    *now = (struct timespec){.tv_sec = 1000};
    return clock == CLOCK_BOOTTIME ? 0 : __real_clock_gettime(clock, now);
}

static struct plain_target plain;

static void read_socket_reply(struct fuzz_bytes bytes) {
    for (enum socket_kind kind = SOCKETS_UNIX; kind <= SOCKETS_TCP; kind++) {
        struct socket_table table = {.kind = kind};
        socket_table_add_messages(&table, bytes.start, bytes.size);
        FUZZ_REQUIRE(table.count <= bytes.size / 16);
        socket_table_deinit(&table);
    }
}

static void read_subjects(void) {
    enum { SEEDS_INODE = 77 };
    static struct subject_name name;
    static struct sockets sockets;
    sockets_init(&sockets, &plain.target);
    sockets_name(&sockets, plain.proc_folder, SEEDS_INODE, 3, &name);
    FUZZ_REQUIRE(strstr(name.exact, "socket"));
    sockets_deinit(&sockets);

    char link[PATH_MAX];
    descriptor_watched_by(plain.proc_folder, 3, link);
    FUZZ_REQUIRE(descriptor_process(plain.proc_folder, 3) >= 0);
}

static void read_proc_text(struct fuzz_bytes text) {
    snprintf(proc_file, sizeof proc_file, "%s", fuzz_write_file("proc", text));
    struct proc_status status;
    proc_status_in(plain.proc_folder, &status);
    struct thread_rights rights;
    FUZZ_REQUIRE(!thread_rights_read(1, &rights) || rights.list_count <= MOST_IDS);

    struct filter_status filters;
    FUZZ_REQUIRE(filter_status_read(proc_file, &filters));

    read_subjects();

    static struct blocked_stack room;
    struct thread_facts thread = {.stack = {0x1000, 0x9000}, .guessed_stack_bytes = 512};
    static struct stream stream;
    static struct walks walks;
    stream.target = &plain.target;
    stream.settings = &plain.settings;
    walks.stream = &stream;
    static struct detection detection;
    if (blocked_stack_take(&room, &walks, &detection, &thread, -1, 0) == SIGHTING_BLOCKED)
        fuzz_touch(room.capture->bytes, room.capture->segments[0].bytes);

    struct image image = {.loader_name = "image", .bias = 0x400000, .end = 1, .is_loaded = true};
    image_file_locate_all(&(struct images){.stream = &stream, .first = &image});
    FUZZ_REQUIRE(image.path);
    free(image.path);

    // The path that was found is not opened. The age of any file is judged by /proc.
    struct jit_dump dump = {0};
    jit_file_init(&dump.file, &plain.target);
    jit_dump_locate(&dump);
    FUZZ_REQUIRE(strlen(dump.file.path) < sizeof dump.file.path);
    memcpy(dump.file.path, proc_file, sizeof proc_file);
    jit_file_refresh(&dump.file);
    jit_dump_deinit(&dump);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!plain.process.pid)
        plain_target_init(&plain, getpid());
    plain.target.process = &fixed_process;
    if (size == 0)
        return 0;
    struct fuzz_bytes rest = {data + 1, size - 1};
    if (data[0] == 'f')
        read_filter(rest);
    else if (data[0] == 'l')
        read_log_head(rest);
    else if (data[0] == 'p')
        read_proc_text(rest);
    else if (data[0] == 's')
        read_socket_reply(rest);
    return 0;
}
