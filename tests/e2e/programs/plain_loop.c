// plain_loop MILLIONS [as-nobody]: counts that far on its own stack and then on a coroutine's, with
// hardly a system call. `as-nobody` first gives up root and forks, as a daemon does.
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static long millions;

__attribute__((noinline)) static void count(void) {
    for (volatile long i = 0; i < millions * 1000000; i++)
        continue;
}

__attribute__((noinline)) static void in_coroutine(void) {
    count();
    _exit(0);
}

int main(int argc, char **argv) {
    static char stack[1 << 16];
    static ucontext_t coroutine;
    millions = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (argc > 2 && setuid(65534) != 0)
        return 1;
    int status;
    if (argc > 2 && fork() != 0)
        return wait(&status) < 0 || status != 0;
    count();
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, in_coroutine, 0);
    return setcontext(&coroutine);
}
