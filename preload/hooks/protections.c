// Hooks on the calls that can make a part of another thread's stack unreadable.
#include <sys/mman.h>

#include "heap/install.h"
#include "heap/ledger.h"
#include "heap/stand_ins.h"
#include "sampler/next.h"
#include "sampler/shared_stacks.h"

// Heap mode's stand-ins for the functions that these hooks go on to. One for a library that stands
// before us has had the call already.
static const enum next_function STOOD_FOR[] = {NEXT_munmap, NEXT_mprotect, NEXT_pkey_mprotect};
enum { STAND_IN_COUNT = sizeof STOOD_FOR / sizeof *STOOD_FOR };
static _Atomic(void *) stand_ins[STAND_IN_COUNT];

static void take(struct stand_in stand_in) {
    for (size_t i = 0; i < STAND_IN_COUNT; i++)
        if (*stand_in.next == next_address(STOOD_FOR[i]))
            atomic_store(&stand_ins[i], stand_in.function);
}

static void *destination(enum next_function function, const void *caller) {
    static _Atomic bool are_known;
    if (!ledger_is_open() || heap_is_allocator(caller))
        return next_address(function);
    if (!atomic_load(&are_known)) {
        mapping_stand_ins(take);
        atomic_store(&are_known, true);
    }
    size_t place = 0;
    while (STOOD_FOR[place] != function)
        place++;
    void *stand_in = atomic_load(&stand_ins[place]);
    return stand_in ? stand_in : next_address(function);
}

#define DESTINATION(name) \
    ((__typeof__(&(name)))destination(NEXT_##name, __builtin_return_address(0)))

EXPORT int munmap(void *start, size_t bytes) {
    shared_stacks_before_call(SYS_munmap, (uintptr_t)start, bytes, 0);
    return DESTINATION(munmap)(start, bytes);
}

EXPORT int mprotect(void *start, size_t bytes, int protection) {
    shared_stacks_before_call(SYS_mprotect, (uintptr_t)start, bytes, protection);
    return DESTINATION(mprotect)(start, bytes, protection);
}

EXPORT int pkey_mprotect(void *start, size_t bytes, int protection, int key) {
    shared_stacks_before_call(key < 0 ? SYS_mprotect : SYS_pkey_mprotect, (uintptr_t)start, bytes,
                              protection);
    return DESTINATION(pkey_mprotect)(start, bytes, protection, key);
}

EXPORT int madvise(void *start, size_t bytes, int advice) {
    shared_stacks_before_call(SYS_madvise, (uintptr_t)start, bytes, advice);
    return NEXT(madvise)(start, bytes, advice);
}
