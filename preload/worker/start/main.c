// Where the worker's threads begin; see channel/launch.h.
#include <fenv.h>

#include "channel/now.h"
#include "channel/stamp.h"
#include "worker/loop.h"
#include "worker/start/mappings.h"

static const struct stamp stamp STAMP_SECTION = OWN_STAMP;

static const struct channel *channel;

// libc's exit would end the host.
static _Noreturn void run_thread(void) {
    fesetenv(FE_DFL_ENV); // the thread that started this one may have traps on
    int status = loop_run(channel);
    for (;;)
        SYS(exit, status);
}

int main(int argument_count, char **arguments) {
    // On x86 a function expects its return address on the stack.
    enum { CALL_WORDS = ARCH_ELF_MACHINE == EM_X86_64 || ARCH_ELF_MACHINE == EM_386 };
    (void)argument_count;
    channel = (const void *)arguments[1];
    mappings_publish(channel);
    struct launch *launch = channel->launch;
    SYS(set_tid_address, &launch->tid_word); // libc has just named a word of its own
    launch->entry = (uintptr_t)run_thread;
    launch->stack_pointer =
        (uintptr_t *)((uintptr_t)__builtin_frame_address(0) & ~(uintptr_t)63) - CALL_WORDS;
    launch->thread_pointer = arch_thread_pointer();
    launch->now_ns = now_ns;
    launch->last_tick_ns = last_tick_ns;
    atomic_store(&launch->stage, LAUNCH_DONE);
    run_thread();
}

// libc would ask /proc for the program's folder, which it needs only to load libraries. That would
// be a brief process's only use of /proc, and the first is slow.
const char *_dl_get_origin(void);
const char *_dl_get_origin(void) { return (const char *)-1; }
