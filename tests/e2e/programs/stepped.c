// A library for step-library. `run` passes through the kinds of code that compilers make:
// recursion, tail calls, frames of run-time size or alignment, variadic calls, a switch, lazily
// bound calls into libc and back, and a signal handler.
#include <alloca.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

static volatile int sink;

FRAME int leaf(int value) { return value * 3 + sink; }

FRAME static int fibonacci(int n) { return n < 2 ? leaf(n) : fibonacci(n - 1) + fibonacci(n - 2); }

FRAME static int tail_call(int value) { return fibonacci(value + sink); }

FRAME static int with_alloca(size_t size) {
    char *buffer = memset(alloca(size), 1, size);
    USE(buffer);
    return leaf(buffer[0]) + buffer[size - 1];
}

FRAME static int with_alignment(size_t size) {
    _Alignas(128) char vector[128];
    char buffer[size];
    USE(vector);
    USE(buffer);
    return with_alloca(size) + sink;
}

FRAME static int with_large_frame(void) {
    char buffer[70000];
    USE(buffer);
    return tail_call(3) + sink;
}

FRAME static int sum(int count, ...) {
    va_list values;
    va_start(values, count);
    int total = 0;
    while (count-- > 0)
        total += leaf(va_arg(values, int));
    va_end(values);
    return total;
}

FRAME static int choose(int which) {
    switch (which) {
    case 0:
        return leaf(1) + 1;
    case 1:
        return with_alignment(40 + (size_t)sink) + 2;
    case 2:
        return with_large_frame() * 3;
    case 3:
        return sum(8, 1, 2, 3, 4, 5, 6, 7, 8) - 4;
    case 4:
        return 5;
    default:
        abort();
    }
}

// Realignment pads by an amount that depends on where the stack is, so each amount is tried.
FRAME static void with_shifted_stack(size_t bytes) {
    USE(alloca(bytes));
    USE(choose(1 + sink));
}

static int compare(const void *left, const void *right) {
    return leaf(*(const int *)left) - leaf(*(const int *)right);
}

static void on_signal(int number) { sink = choose(number % 2) * 0; }

void run(void) {
    size_t count = 3 + (size_t)sink;
    int values[count];
    for (size_t i = 0; i < 5; i++)
        values[i % count] = choose((int)i + sink);
    for (size_t shift = 16; shift <= 128; shift += 16)
        with_shifted_stack(shift);
    qsort(values, count, sizeof *values, compare);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    kill(getpid(), SIGUSR1);
    USE(values);
}
