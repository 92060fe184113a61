// count_signals NUMBER: says "ready", computes until SIGRTMAX arrives, and prints how often it has
// had the signal with that number.
#include "hosts/burn.h"

DEFINE_BURN(await_signal)

static volatile sig_atomic_t count, is_over;

static void note(int number) {
    is_over |= number == SIGRTMAX;
    count += number != SIGRTMAX;
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && signal(atoi(argv[1]), note) != SIG_ERR && signal(SIGRTMAX, note) != SIG_ERR);
    await_signal(0.05);
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0);
    while (!is_over)
        await_signal(0.001);
    printf("%d\n", count);
    return 0;
}
