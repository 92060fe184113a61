// Plays the scene that its argument names. Each allocates known amounts in functions of its own.
// NOLINTBEGIN(clang-analyzer-unix.Malloc): it leaks on purpose
#include "support/burn.h"

#include <dirent.h>
#include <dlfcn.h>
#include <grp.h>
#include <iconv.h>
#include <libprof.h>
#include <locale.h>
#include <malloc.h>
#include <pwd.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { KIB = 1024, MIB = 1024 * KIB, PAGE = 4096 };

static void *used(void *block) {
    USE(block);
    return block;
}

#define MAKER(name, call) \
    FRAME void *name(size_t bytes) { return used(call); } // NOLINT(bugprone-macro-parentheses)
#define MALLOCS(name) MAKER(name, malloc(bytes))
#define MAP(bytes, protection) mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
#define MAPS(name) MAKER(name, MAP(bytes, PROT_READ | PROT_WRITE))

MALLOCS(leak)
MALLOCS(spike)
MALLOCS(keep)
MALLOCS(churn)
MALLOCS(late)
MALLOCS(tenth)

static void pause_ms(unsigned ms) { usleep(ms * 1000); }

static void family(void) {
    void *blocks[] = {calloc(10, 20),
                      memalign(64, 300),
                      aligned_alloc(64, 640),
                      valloc(500),
                      strdup("twelve byte"),
                      reallocarray(NULL, 7, 100),
                      NULL};
    CHECK(posix_memalign(&blocks[6], 128, 800) == 0);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(used(blocks[i]));
}

FRAME void *regrow(void *block, size_t bytes) { return used(realloc(block, bytes)); }

// The peak lasts for a microsecond.
static void figures(void) {
    void *kept = keep(100000);
    for (int i = 0; i < 100; i++)
        free(churn(1000));
    free(spike(400000));
    for (int i = 0; i < 5; i++)
        leak(200);
    family();
    void *block = regrow(regrow(NULL, 10), 5000);
    volatile size_t too_much = PTRDIFF_MAX;
    CHECK(regrow(block, too_much) == NULL); // which leaves it in use
    free(kept);
    printf("stdio keeps a buffer\n");
    time_t now = time(NULL);
    USE(localtime(&now));
}

// Prints the time between its phases, counted from its start.
static void phases(void) {
    double start = seconds_on(CLOCK_MONOTONIC);
    void *kept = keep(3 * MIB), *high = spike(8 * MIB);
    free(high);
    pause_ms(150);
    printf("%f\n", seconds_on(CLOCK_MONOTONIC) - start);
    pause_ms(300);
    late(MIB);
    free(kept);
}

static void *free_all(void *blocks) {
    for (void **block = blocks; *block; block++)
        free(*block);
    return leak(50);
}

static void *hand_over(void *unused) {
    enum { COUNT = 500 };
    void *blocks[COUNT + 1] = {NULL};
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < COUNT; i++)
            blocks[i] = churn(48);
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, free_all, blocks) == 0 &&
              pthread_join(thread, NULL) == 0);
    }
    return unused;
}

static void threads(void) { on_threads(4, hand_over); }

static void forks(void) {
    void *inherited = keep(MIB);
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            leak(1000);
            free(spike(2 * MIB));
            if (i == 0)
                free(inherited);
            if (i == 2)
                execlp("true", "true", NULL);
            exit(0);
        }
        CHECK(waitpid(child, NULL, 0) == child);
    }
    free(inherited);
}

MAPS(map_and_trim)
MAPS(map_and_move)
MAKER(reserve, MAP(bytes, PROT_NONE))
MAKER(move_break, sbrk((intptr_t)bytes))
FRAME void commit(void *start, size_t bytes) {
    CHECK(mprotect(start, bytes - PAGE, PROT_READ | PROT_WRITE) == 0);
    CHECK(pkey_mprotect((char *)start + bytes - PAGE, PAGE, PROT_READ | PROT_WRITE, -1) == 0);
}
FRAME void *move(void *old, size_t old_bytes, size_t bytes) {
    return used(mremap(old, old_bytes, bytes, MREMAP_MAYMOVE));
}

static void mappings(void) {
    char *trimmed = map_and_trim(16 * PAGE);
    CHECK(munmap(trimmed + 4 * PAGE, 2 * PAGE) == 0 && syscall(SYS_munmap, trimmed, PAGE) == 0);
    move(map_and_move(2 * PAGE), 2 * PAGE, 64 * PAGE);
    commit((char *)reserve(1000 * MIB) + PAGE, 3 * PAGE);
    move_break(5 * PAGE);
    CHECK((intptr_t)sbrk(-PAGE) != -1);
    leak(40 * MIB); // for which the allocator maps
}

MALLOCS(feed_pool)
FRAME void *from_pool(char *place, size_t bytes) {
    prof_heap_alloc(place, bytes);
    return used(place);
}

static void pools(void) {
    char *pool = feed_pool(MIB);
    for (size_t at = 0; at < 100; at++)
        from_pool(pool + at * 24, 24);
    prof_heap_free(pool, 0);
    prof_heap_free(pool + 24, 24);
    prof_heap_free(pool + 50 * 24, MIB - 50 * 24);
}

static void labels(void) {
    PROF_LABEL("request");
    leak(300);
}

static void pauses(void) {
    void *first = keep(MIB), *second = keep(2 * MIB);
    CHECK(prof_pause() == 0);
    free(first);
    void *unseen = spike(50 * MIB);
    for (int i = 0; i < 1000; i++)
        free(churn(64));
    CHECK(prof_resume() == 0);
    free(unseen);
    USE(second);
    leak(64);
}

static void late_start(void) {
    void *unseen = keep(MIB);
    CHECK(prof_start("mode=heap") == 0);
    free(unseen);
    free(churn(10));
    leak(70);
}

static void *leak_and_end(void *unused) {
    leak(50);
    return unused;
}

static void windows(void) {
    const char *path = getenv("PLUGIN");
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(path && plugin);
    ((void *(*)(size_t))dlsym(plugin, "leak_in_plugin"))(5000);
    CHECK(dlclose(plugin) == 0 && unlink(path) == 0);
    on_threads(1, leak_and_end);
    void *kept = keep(MIB);
    pause_ms(1300);
    late(100);
    free(kept);
}

// A tenth of 100 MB comes last, and all of it amid churn that repeats exactly.
static void large_heap(void) {
    for (int i = 0; i < 1000 * 1000; i++) {
        (i < 900 * 1000 ? keep : tenth)(100);
        free(churn(28));
        free(spike(100));
    }
}

// Two processes take strict turns at a brief peak, amid small changes.
static void turns(void) {
    int pipes[2][2];
    CHECK(pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0);
    int side = fork() == 0;
    char token = 0;
    for (int i = 0; i < 600; i++) {
        CHECK((i == 0 && side == 0) || read(pipes[side][0], &token, 1) == 1);
        free(i == 590 ? spike(100 * MIB) : churn(50));
        usleep(100);
        CHECK(write(pipes[!side][1], &token, 1) == 1);
    }
    wait(NULL);
}

#ifndef SYS_mmap
#define SYS_mmap SYS_mmap2
#endif

static char bare_stack[64 * KIB];
static volatile int has_mapped;

static int map_without_tls(void *unused) {
    has_mapped = syscall(SYS_mmap, NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                         -1, 0) != -1;
    return unused != NULL;
}

static void bare_thread(void) {
    char *pointer = (char *)reserve(MIB) + MIB / 2;
    commit(pointer, PAGE);
    *(void **)pointer = pointer;
    CHECK(clone(map_without_tls, bare_stack + sizeof bare_stack,
                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS,
                NULL, NULL, pointer, NULL) > 0);
    while (!has_mapped)
        pause_ms(1);
}

FRAME void use_libc(void) {
    time_t now = time(NULL);
    USE(setlocale(LC_ALL, "C.UTF-8"));
    USE(localtime(&now));
    USE(ctime(&now));
    USE(strerror(12345));
    USE(getpwuid(0));
    USE(getgrgid(0));
    USE(dlsym(RTLD_DEFAULT, "no such name"));
    CHECK(printf("%ls\n", L"wide") > 0);
    iconv_close(iconv_open("UTF-16", "UTF-8"));
    for (int i = 0; i < 100; i++)
        atexit(endpwent);
}

MAKER(leak_file, fopen("/dev/null", bytes ? "r" : "w"))
MAKER(leak_folder, opendir(bytes ? "." : "/"))
FRAME void leak_text(void) {
    char *text;
    CHECK(asprintf(&text, "%500d", 1) == 500);
}

static void libc_calls(void) {
    use_libc();
    leak_file(1);
    leak_folder(1);
    leak_text();
}

FRAME void branch(unsigned path, unsigned all);

FRAME void left(unsigned path, unsigned all) {
    branch(path, all);
    NO_TAIL_CALL();
}

FRAME void right(unsigned path, unsigned all) {
    char frame[100];
    branch(path, all);
    USE(frame);
}

void branch(unsigned path, unsigned all) {
    if (path > 1)
        (path & 1 ? left : right)(path >> 1, all);
    else if (all % 1000 == 0)
        leak(all);
    else
        free(churn(8));
    NO_TAIL_CALL();
}

// So many that the recorder must drop those which hold nothing. Each leak's size tells its path.
static void many_stacks(void) {
    for (unsigned path = 1; path < 100 * 1000; path++)
        branch(path, path);
}

// These take words, and ignore those that they do not need.
static void *call(const char *name, const void *a, uintptr_t b, uintptr_t c, uintptr_t d) {
    void *(*function)(const void *, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
        dlsym(RTLD_DEFAULT, name);
    CHECK(function);
    return used(function(a, b, c, d, 0, 0));
}

// Needs mimalloc. Each block moves, and has a size of its own so that no address comes back.
static void rare_resizes(void) {
    static const char *const names[] = {"mi_new_realloc",        "mi_new_reallocn",
                                        "mi_reallocarray",       "mi_rezalloc_aligned",
                                        "mi_realloc_aligned_at", "mi_recalloc_aligned"};
    size_t bytes = 8;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        free(call(names[i], keep(bytes *= 2), 100 * KIB, 1, i == 5));
    CHECK(!call("mi_reallocf", keep(bytes *= 2), PTRDIFF_MAX, 0, 0));
    void *block = keep(bytes *= 2), *heap = call("mi_heap_new", NULL, 0, 0, 0);
    call("mi_reallocarr", &block, 100 * KIB, 1, 0);
    free(block);
    call("mi_heap_reallocn", heap, (uintptr_t)keep(bytes * 2), 100 * KIB, 1);
    call("mi_heap_realloc", heap, 0, 200 * KIB, 0);
    call("mi_heap_destroy", heap, 0, 0, 0);
    leak(5);
}

// The next two need odd_allocator.c.
static void copy_in_library(void) {
    call("use_a_copy", "some text", 0, 0, 0);
    leak(5);
}

static void copy_of_null(void) {
    CHECK(!call("strdup", NULL, 0, 0, 0));
    leak(5);
}

static void exit_thread(int number) {
    (void)number;
    pthread_exit(NULL); // NOLINT(bugprone-signal-handler)
}

static void *map_for_ever(void *has_begun) {
    while (munmap(MAP(PAGE, PROT_NONE), PAGE) == 0)
        *(volatile _Atomic int *)has_begun = 1;
    return NULL;
}

// A good part of them end while their call is being recorded.
static void ended_threads(void) {
    signal(SIGUSR1, exit_thread);
    for (int i = 0; i < 20; i++) {
        _Atomic int has_begun = 0;
        pthread_t thread = start_thread(map_for_ever, (void *)&has_begun);
        while (!has_begun)
            usleep(100);
        CHECK(pthread_kill(thread, SIGUSR1) == 0);
        result_of(thread);
    }
    leak(777);
}

static void killed(void) {
    pause_ms(400); // by when writes are rare
    memset(keep(64 * MIB), 1, 64 * MIB);
    while (access("go-on", F_OK) != 0)
        pause_ms(1);
    raise(SIGKILL);
}

int main(int count, char **arguments) {
#define SCENE(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(figures),      SCENE(phases),          SCENE(threads),      SCENE(forks),
        SCENE(mappings),     SCENE(pools),           SCENE(labels),       SCENE(pauses),
        SCENE(late_start),   SCENE(windows),         SCENE(large_heap),   SCENE(killed),
        SCENE(turns),        SCENE(many_stacks),     SCENE(libc_calls),   SCENE(bare_thread),
        SCENE(rare_resizes), SCENE(copy_in_library), SCENE(copy_of_null), SCENE(ended_threads)};
    for (size_t i = 0; count == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
