#include "locks/install.h"

#include <pthread.h>

#include "locks/holding.h"
#include "locks/own_thread.h"
#include "locks/stand_ins.h"
#include "locks/waiting.h"
#include "sampler/exports.h"
#include "sampler/redirects.h"
#include "sampler/threads.h"

enum { MOST_STAND_INS = 64 };

// Only the one thread that installs writes these.
static const struct link_map *libc;
static struct redirect redirects[MOST_STAND_INS];
static size_t count;

// Only libc's own functions are stood in for. A library that wraps them stays in front of us.
static void take(const char *name, void *stand_in, void **next) {
    *next = exports_find_in(libc, name);
    if (*next && stand_in && count < MOST_STAND_INS)
        redirects[count++] = (struct redirect){*next, stand_in, NULL};
}

// Its memory is mapped before it can hold a lock.
static void greet_thread(void) { own_thread_find(); }

static void see_thread_off(void) {
    struct wait_event hold;
    waiting_before_jump(UINTPTR_MAX);
    if (!holding_end((void *)pthread_self(), LOG_WAIT_JOIN, &hold))
        return;
    hold.function = (uintptr_t)this_thread.slot->launch.function;
    if (hold.function)
        holding_report(&hold);
}

// This runs with the loader's lock held, so that no module comes or goes.
static int install(struct dl_phdr_info *first, size_t size, void *unused) {
    (void)first, (void)size, (void)unused;
    static const struct thread_usher usher = {greet_thread, see_thread_off};
    if (locks_are_installed())
        return 1;
    libc = exports_next_module("gnu_get_libc_version");
    if (libc) {
        lock_stand_ins(take);
        work_stand_ins(take);
    }
    threads_set_usher(&usher);
    greet_thread();
    bool is_in = libc && redirects_apply_to_exports(libc, redirects, count);
    for (const struct link_map *module = exports_first_module(); is_in && module;
         module = module->l_next)
        if (module != exports_own_module() && module != libc)
            redirects_apply_to_imports(module, redirects, count);
    atomic_store(&sampling.lock_hooks, is_in ? LOCK_HOOKS_IN : LOCK_HOOKS_REFUSED);
    return 1;
}

void locks_install(void) { dl_iterate_phdr(install, NULL); }

void locks_after_fork(void) {
    if (locks_are_installed())
        waiters_after_fork();
}
