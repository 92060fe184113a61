// outside_plugins ONE OTHER: after a line of input, loads each library in turn at the same address.
// It calls the first from `call_one` and the second from `call_other`. With NAME, it is a library.
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static volatile unsigned long sink;

#ifdef NAME

__attribute__((noinline)) void NAME(void);
void work(void);

void NAME(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink++;
}

void work(void) {
    NAME();
    sink++;
}

#else

static void use(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, "work"))();
    dlclose(library);
}

static __attribute__((noinline)) void call_one(const char *path) {
    use(path);
    sink += 1;
}

static __attribute__((noinline)) void call_other(const char *path) {
    use(path);
    sink += 2;
}

int main(int count, char **words) {
    if (count != 3 || puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)
        return 1;
    for (int i = 0; i < 25; i++) {
        call_one(words[1]);
        call_other(words[2]);
    }
    return 0;
}

#endif
