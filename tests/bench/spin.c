// A fixed amount of computing at the bottom of a stack of a given depth: spin DEPTH ROUNDS.
#include <stdlib.h>

static __attribute__((noinline)) unsigned long descend(long depth, long rounds) {
    volatile unsigned long locals[8] = {1};
    if (depth > 1)
        return descend(depth - 1, rounds) + locals[0];
    unsigned long state = 1;
    for (long i = 0; i < rounds; i++) {
        state = state * 2654435761 + 1;
        __asm__("" : "+r"(state));
    }
    return state;
}

int main(int argc, char **argv) {
    return argc != 3 || descend(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10)) == 0;
}
