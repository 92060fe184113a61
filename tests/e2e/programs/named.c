// A program whose names are looked up: an exported function with aliases, a local one that follows
// it, inlined code, and assembly without a size. VARIANT makes a rebuild differ.
#include <stdio.h>
#include <stdlib.h>

#ifndef VARIANT
#define VARIANT 40
#endif

static inline __attribute__((always_inline)) unsigned long stir(unsigned long value) {
    for (int i = 0; i < VARIANT; i++)
        value = (value ^ value >> 15) * 2654435761; // the hot line
    return value;
}

__attribute__((noinline)) unsigned long __internal_twice(unsigned long value) { return 2 * value; }
unsigned long twice(unsigned long value) __attribute__((weak, alias("__internal_twice")));

__attribute__((noinline)) static unsigned long churn(unsigned long rounds) {
    unsigned long value = rounds;
    for (unsigned long i = 0; i < rounds; i++)
        value += stir(value);
    return value;
}

__asm__(".pushsection .text\nsizeless:\nnop\nnop\nnop\nnop\n.popsection");

int main(int count, char **arguments) {
    unsigned long rounds = count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
    return printf("%lu\n", twice(churn(rounds))) < 0;
}
