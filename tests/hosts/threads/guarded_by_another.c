// While a thread computes, another keeps taking a page of its live stack away, in several ways.
// Fiber libraries carve stacks and their guards out of a thread's own.
// expect-frames: computing_thread;burn_below_changes
// emulator-limit: without process_vm_readv, only the handler itself can copy a stack
#include "support/burn.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { ADVISE_GUARD_INSTALL = 102, ADVISE_GUARD_REMOVE, PAGES = 6, OPEN = PROT_READ | PROT_WRITE };

static _Atomic(void *) shared_page;
static atomic_int is_done, is_left_alone;
static size_t page_bytes;

DEFINE_BURN(burn_below_changes)

FRAME void *computing_thread(void *unused) {
    char room[PAGES * page_bytes];
    memset(room, 1, sizeof room);
    shared_page = (void *)(((uintptr_t)room + sizeof room - page_bytes) & ~(page_bytes - 1));
    burn_below_changes(0.08);
    is_done = 1;
    while (!is_left_alone)
        usleep(100);
    shared_page = NULL;
    return unused;
}

static void by_protection(void *page) {
    CHECK(mprotect(page, page_bytes, PROT_NONE) == 0 && mprotect(page, page_bytes, OPEN) == 0);
}

static void by_number(void *page) {
    CHECK(syscall(SYS_mprotect, page, page_bytes, PROT_NONE) == 0);
    CHECK(mprotect(page, page_bytes, OPEN) == 0);
}

// Another mapping may take the hole, and must then be left alone.
static void by_unmapping(void *page) {
    CHECK(munmap(page, page_bytes) == 0);
    if (mmap(page, page_bytes, OPEN, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
        page)
        while (!is_done)
            usleep(100);
}

static void by_guard(void *page) {
    if (madvise(page, page_bytes, ADVISE_GUARD_INSTALL) == 0) // not every kernel has them
        CHECK(madvise(page, page_bytes, ADVISE_GUARD_REMOVE) == 0);
}

int main(void) {
    void (*const ways[])(void *) = {by_protection, by_number, by_guard, by_unmapping};
    page_bytes = (size_t)getpagesize();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        is_done = is_left_alone = 0;
        pthread_t thread = start_thread(computing_thread, NULL);
        while (!shared_page)
            usleep(100);
        while (!is_done)
            ways[i](shared_page);
        is_left_alone = 1;
        result_of(thread);
    }
    return ok();
}
