// usage: libc_tour [ROUNDS]
// Calls many parts of libc, some of which call back. Without an argument it makes one round for
// step-program; with one it makes so many, in a thread as well, and prints its CPU time.
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PIECE __attribute__((noinline)) static void

static volatile double sink = 1.5;
static volatile size_t size = 300;
static char text[4096];

static int compare(const void *left, const void *right) { return strcmp(left, right); }
static int compare_bytes(const void *left, const void *right) { return memcmp(left, right, 1); }

PIECE allocate(void) {
    char *blocks[] = {malloc(size), calloc(size, 1000), aligned_alloc(64, 64), strdup(text)};
    blocks[0] = realloc(blocks[0], 9 * size);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        __asm__ volatile("" : : "r"(blocks[i]) : "memory");
        free(blocks[i]);
    }
}

PIECE sort(void) {
    char letters[] = "unsorted";
    qsort(letters, sizeof letters, 1, compare_bytes);
    void *tree = NULL;
    for (size_t i = 1; i < 4; i++)
        tsearch(letters + i, &tree, compare);
    for (size_t i = 1; i < 4; i++)
        tdelete(letters + i, &tree, compare);
}

PIECE print(void) {
    snprintf(text, sizeof text, "%zu %-8s %#x %.3f %g %c", size, "word", 255, sink, sink, 'c');
    FILE *file = fopen("/dev/null", "w");
    if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file) != 0)
        abort();
}

PIECE parse(void) {
    char word[16];
    regex_t pattern;
    sink += sscanf(text, "%*d %15s", word) + strtod("1.25e-3", NULL);
    sink += fnmatch("*w?r[a-d]*", text, 0);
    if (regcomp(&pattern, "a|b+", REG_EXTENDED) != 0)
        abort();
    sink += regexec(&pattern, "cb", 0, NULL, 0);
    regfree(&pattern);
}

PIECE copy(void) {
    memset(text + 1024, 'x', size);
    memcpy(text + 2049, text + 1024, size);
    memmove(text + 2051, text + 2049, size);
    sink += strstr(text, "0xff") != NULL;
}

PIECE compute(void) { sink = pow(sin(sink) + 2, 1.5) + (double)logl(sink * sink + 1); }

PIECE call_the_kernel(void) {
    struct stat status;
    struct timespec now;
    struct tm parts;
    sink += stat("/", &status) + clock_gettime(CLOCK_REALTIME, &now) + getppid();
    strftime(text, sizeof text, "%F %T", gmtime_r(&now.tv_sec, &parts));
}

static void *tour(void *rounds) {
    for (long i = 0; i < (long)rounds; i++) {
        allocate();
        sort();
        print();
        parse();
        copy();
        compute();
        call_the_kernel();
    }
    return NULL;
}

static void at_the_end(void) { compute(); }

int main(int argc, char **argv) {
    void *rounds = (void *)(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    pthread_t thread;
    atexit(at_the_end);
    if (argc == 1)
        raise(SIGTRAP);
    if (pthread_create(&thread, NULL, tour, argc > 1 ? rounds : NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    tour(rounds);
    if (argc > 1)
        printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
