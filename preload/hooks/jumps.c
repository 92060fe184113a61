// Hooks on the ways to leave a function without returning, which abandon its labels.
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "api/labels.h"
#include "api/markers.h"
#include "sampler/next.h"
#include "sampler/signal/state.h"

// glibc hides the addresses in a jmp_buf with the second word of the kernel's random bytes.
static uintptr_t pointer_guard;

__attribute__((constructor)) static void read_pointer_guard(void) {
    int saved_errno = errno;
    const uint8_t *random = (const uint8_t *)getauxval(AT_RANDOM);
    if (random)
        memcpy(&pointer_guard, random + sizeof pointer_guard, sizeof pointer_guard);
    errno = saved_errno;
}

static void before_jump(const uintptr_t *place) {
    enum { WORD_BITS = CHAR_BIT * sizeof(uintptr_t) };
    uintptr_t word = place[ARCH_JUMP_STACK_WORD];
    uintptr_t target =
        (word >> ARCH_JUMP_ROTATION | word << (WORD_BITS - ARCH_JUMP_ROTATION) % WORD_BITS) ^
        pointer_guard;
    if (!is_on_own_stack(target))
        return;
    labels_before_jump(ARCH_JUMP_BOUNDARY(place, target));
    markers_before_jump(target);
}

// Not marked as never returning, so that each ends in a jump and leaves no frame of ours.
typedef void jumper(void *place, int value);

#define JUMP_HOOK(name)                                      \
    EXPORT jumper hook_##name __asm__(#name);                \
    void hook_##name(void *place, int value) {               \
        before_jump(place);                                  \
        ((jumper *)next_address(NEXT_##name))(place, value); \
    }

JUMP_HOOK(longjmp)
JUMP_HOOK(_longjmp)
JUMP_HOOK(siglongjmp)
JUMP_HOOK(__longjmp_chk)

// The linker's marks around our own code, which has a copy of libgcc for prof_backtrace.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

// This is how an exception is seen, however its runtime was linked or loaded. Before glibc 2.35
// there may be nothing behind the hook, and -1 says so.
typedef intptr_t unwind_lookup(void *address, void *result);

#define LOOKUP_HOOK(name, unused)                           \
    EXPORT unwind_lookup hook_unwind_lookup __asm__(#name); \
    static const enum next_function next_lookup = NEXT_##name;
NEXT_EXPANDED(LOOKUP_HOOK, ARCH_UNWIND_LOOKUP)

intptr_t hook_unwind_lookup(void *address, void *result) {
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (caller < (uintptr_t)__ehdr_start || caller >= (uintptr_t)__etext)
        labels_note_unwinding((uintptr_t)address);
    unwind_lookup *next = (unwind_lookup *)next_address(next_lookup);
    return next ? next(address, result) : -1;
}
