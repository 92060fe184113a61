// Works in a frame of which it touches only the top, so that the stack pointer lies below the
// stack's mapping. Build it with -fno-stack-clash-protection.
#include <stdio.h>

static __attribute__((noinline)) long in_large_frame(void) {
    volatile char room[1 << 18];
    long sum = 0;
    for (long i = 0; i < 400000000; i++) {
        room[sizeof room - 1] = (char)i;
        sum += room[sizeof room - 1];
    }
    return sum;
}

int main(void) { return printf("%ld\n", in_large_frame()) < 0; }
