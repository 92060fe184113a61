// Stand-ins for the malloc family, for C++'s new and delete, and for allocators' own calls.
//
// A call that is not recorded ends in a jump. One that is holds nothing while the allocator runs,
// so that may throw.
#include <string.h>

#include "heap/ledger.h"
#include "heap/stand_ins.h"

// NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters come with their own
#define UNPACK(...) __VA_ARGS__

// A sanitizer's allocator finds its callers by their frame pointers.
#define KEEP_FRAME_POINTER() __asm__ volatile("" : : "r"(__builtin_frame_address(0)))

// The stand-in for `name`, which records `bytes` at `result` if `block` is not NULL.
#define ALLOCATES(type, name, parameters, arguments, bytes, block)                           \
    static type(*next_##name) parameters;                                                    \
    __attribute__((noinline)) static type choose_##name(UNPACK parameters, size_t stratum) { \
        struct choice choice = chooser_choose(stratum, bytes);                               \
        KEEP_FRAME_POINTER();                                                                \
        type result = next_##name arguments;                                                 \
        if (choice.interval && (block))                                                      \
            ledger_add((uintptr_t)(block), bytes, choice);                                   \
        return result;                                                                       \
    }                                                                                        \
    static type heap_##name parameters {                                                     \
        size_t stratum = CALLER_STRATUM(bytes);                                              \
        return chooser_passes(stratum, bytes) ? next_##name arguments                        \
                                              : choose_##name(UNPACK arguments, stratum);    \
    }

// A size of 0 may free the old block and return NULL.
#define RESIZES_IF(failure_keeps_old, name, parameters, arguments, bytes)                          \
    static void *(*next_##name)parameters;                                                         \
    __attribute__((noinline)) static void *choose_##name(UNPACK parameters, size_t stratum,        \
                                                         bool passes) {                            \
        struct choice choice = passes ? (struct choice){0, 0} : chooser_choose(stratum, bytes);    \
        bool was_held = ledger_may_hold(old) && ledger_remove((uintptr_t)old, true);               \
        KEEP_FRAME_POINTER();                                                                      \
        void *result = next_##name arguments;                                                      \
        if (failure_keeps_old && was_held && !result && (bytes) > 0)                               \
            ledger_restore((uintptr_t)old);                                                        \
        if (choice.interval && result)                                                             \
            ledger_add((uintptr_t)result, bytes, choice);                                          \
        return result;                                                                             \
    }                                                                                              \
    static void *heap_##name parameters {                                                          \
        size_t stratum = CALLER_STRATUM(bytes);                                                    \
        bool passes = chooser_passes(stratum, bytes);                                              \
        return passes && !ledger_may_hold(old) ? next_##name arguments                             \
                                               : choose_##name(UNPACK arguments, stratum, passes); \
    }

#define RESIZES(...) RESIZES_IF(true, __VA_ARGS__)

// For a resize whose result is not recorded, so that `block` does not seem to leak.
#define GIVES_UP(type, name, parameters, arguments, block) \
    static type(*next_##name) parameters;                  \
    static type heap_##name parameters {                   \
        if (ledger_may_hold(block))                        \
            ledger_remove((uintptr_t)(block), false);      \
        return next_##name arguments;                      \
    }

#define FREES(name, parameters, arguments)                         \
    static void(*next_##name) parameters;                          \
    __attribute__((noinline)) static void note_##name parameters { \
        ledger_remove((uintptr_t)old, false);                      \
        next_##name arguments;                                     \
    }                                                              \
    static void heap_##name parameters {                           \
        if (ledger_may_hold(old))                                  \
            note_##name arguments;                                 \
        else                                                       \
            next_##name arguments;                                 \
    }

// NOLINTEND(bugprone-macro-parentheses)

// One that overflows is a size that no allocator grants.
static size_t product(size_t count, size_t each) {
    size_t bytes;
    return __builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes;
}

// The shapes that the calls have. `a`, `b` and the like are passed on unread. mimalloc's strdup
// accepts NULL.
#define SIZE(name) ALLOCATES(void *, name, (size_t n), (n), n, result)
#define SIZE_A(name) ALLOCATES(void *, name, (size_t n, uintptr_t a), (n, a), n, result)
#define SIZE_A_B(name) \
    ALLOCATES(void *, name, (size_t n, uintptr_t a, uintptr_t b), (n, a, b), n, result)
#define A_SIZE(name) ALLOCATES(void *, name, (uintptr_t a, size_t n), (a, n), n, result)
#define COUNT_SIZE(name) \
    ALLOCATES(void *, name, (size_t count, size_t n), (count, n), product(count, n), result)
#define OUT_A_SIZE(name) \
    ALLOCATES(int, name, (void **out, uintptr_t a, size_t n), (out, a, n), n, result ? NULL : *out)
#define TEXT(name) \
    ALLOCATES(void *, name, (const char *text), (text), text ? strlen(text) + 1 : 0, result)
#define TEXT_SIZE(name)                                              \
    ALLOCATES(void *, name, (const char *text, size_t n), (text, n), \
              text ? strnlen(text, n) + 1 : 0, result)
#define OLD_SIZE(name) RESIZES(name, (void *old, size_t n), (old, n), n)
#define OLD_SIZE_A(name) RESIZES(name, (void *old, size_t n, uintptr_t a), (old, n, a), n)
#define OLD_COUNT_SIZE(name) \
    RESIZES(name, (void *old, size_t count, size_t n), (old, count, n), product(count, n))
#define OLD_SIZE_OR_FREE(name) RESIZES_IF(false, name, (void *old, size_t n), (old, n), n)
#define OLD_SIZE_A_B(name) \
    RESIZES(name, (void *old, size_t n, uintptr_t a, uintptr_t b), (old, n, a, b), n)
#define OLD_COUNT_SIZE_A(name)                                                          \
    RESIZES(name, (void *old, size_t count, size_t n, uintptr_t a), (old, count, n, a), \
            product(count, n))
#define OLD_COUNT_SIZE_A_B(name)                                                 \
    RESIZES(name, (void *old, size_t count, size_t n, uintptr_t a, uintptr_t b), \
            (old, count, n, a, b), product(count, n))
#define PLACE_A_B(name)                                                          \
    GIVES_UP(int, name, (void **place, uintptr_t a, uintptr_t b), (place, a, b), \
             place ? *place : NULL)
#define OLD(name) FREES(name, (void *old), (old))
#define OLD_A(name) FREES(name, (void *old, uintptr_t a), (old, a))
#define OLD_A_B(name) FREES(name, (void *old, uintptr_t a, uintptr_t b), (old, a, b))

// The blocks of a heap that the program names are left out, since one call can free all of them.
#define IN_HEAP(name, parameters, arguments)                           \
    GIVES_UP(void *, name, (void *heap, void *old, UNPACK parameters), \
             (heap, old, UNPACK arguments), old)
#define HEAP_OLD_A(name) IN_HEAP(name, (uintptr_t a), (a))
#define HEAP_OLD_A_B(name) IN_HEAP(name, (uintptr_t a, uintptr_t b), (a, b))
#define HEAP_OLD_A_B_C(name) IN_HEAP(name, (uintptr_t a, uintptr_t b, uintptr_t c), (a, b, c))
#define HEAP_OLD_A_B_C_D(name) \
    IN_HEAP(name, (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d), (a, b, c, d))

// The parts of C++'s mangled names.
#if __SIZEOF_SIZE_T__ == 8
#define SIZED "m"
#else
#define SIZED "j"
#endif
#define NOTHROW "RKSt9nothrow_t"
#define ALIGNED "St11align_val_t"

#define BASIC(X, shape, name) X(shape, name, #name, IN_ANY_LIBRARY)
#define EXTRA(X, shape, name) X(shape, name, #name, IN_ALLOCATOR)
#define NEW(X, shape, name, suffix)                   \
    X(shape, name, "_Znw" SIZED suffix, IN_ALLOCATOR) \
    X(shape, name##_array, "_Zna" SIZED suffix, IN_ALLOCATOR)
#define DELETE(X, shape, name, suffix)            \
    X(shape, name, "_ZdlPv" suffix, IN_ALLOCATOR) \
    X(shape, name##_array, "_ZdaPv" suffix, IN_ALLOCATOR)

// A function's other names, such as tc_malloc, go with it.
// clang-format off
#define CALLS(X) \
    BASIC(X, SIZE, malloc) BASIC(X, SIZE, valloc) BASIC(X, SIZE, pvalloc) BASIC(X, OLD, free) \
    EXTRA(X, OLD, cfree) EXTRA(X, TEXT, strdup) NEW(X, SIZE, new, "") DELETE(X, OLD, delete, "") \
    EXTRA(X, SIZE, mi_malloc) EXTRA(X, SIZE, mi_zalloc) EXTRA(X, SIZE, mi_new) \
    EXTRA(X, OLD, mi_free) EXTRA(X, OLD, mi_cfree) EXTRA(X, OLD, mi_free_small) \
    EXTRA(X, OLD, vfree) EXTRA(X, SIZE, scalable_malloc) EXTRA(X, OLD, scalable_free) \
    EXTRA(X, OLD, scalable_aligned_free) \
    \
    BASIC(X, COUNT_SIZE, calloc) BASIC(X, OLD_SIZE, realloc) BASIC(X, A_SIZE, memalign) \
    BASIC(X, A_SIZE, aligned_alloc) EXTRA(X, TEXT_SIZE, strndup) EXTRA(X, OLD_A, free_sized) \
    NEW(X, SIZE_A, new_nothrow, NOTHROW) NEW(X, SIZE_A, new_aligned, ALIGNED) \
    DELETE(X, OLD_A, delete_sized, SIZED) DELETE(X, OLD_A, delete_nothrow, NOTHROW) \
    DELETE(X, OLD_A, delete_aligned, ALIGNED) \
    EXTRA(X, SIZE_A, mallocx) EXTRA(X, OLD_A, dallocx) EXTRA(X, OLD_A, tc_free_sized) \
    EXTRA(X, COUNT_SIZE, mi_calloc) EXTRA(X, OLD_SIZE, mi_realloc) \
    EXTRA(X, SIZE_A, mi_malloc_aligned) EXTRA(X, SIZE_A, mi_zalloc_aligned) \
    EXTRA(X, OLD_A, mi_free_size) EXTRA(X, OLD_A, mi_free_aligned) EXTRA(X, OLD_SIZE, mi_rezalloc) \
    EXTRA(X, OLD_SIZE_OR_FREE, reallocf) EXTRA(X, OLD_SIZE_OR_FREE, mi_reallocf) \
    EXTRA(X, OLD_SIZE, mi_new_realloc) EXTRA(X, OLD_A, mi_ufree) \
    EXTRA(X, COUNT_SIZE, scalable_calloc) EXTRA(X, OLD_SIZE, scalable_realloc) \
    EXTRA(X, SIZE_A, scalable_aligned_malloc) \
    \
    BASIC(X, OUT_A_SIZE, posix_memalign) EXTRA(X, OLD_COUNT_SIZE, reallocarray) \
    EXTRA(X, OLD_A_B, free_aligned_sized) NEW(X, SIZE_A_B, new_aligned_nothrow, ALIGNED NOTHROW) \
    DELETE(X, OLD_A_B, delete_sized_aligned, SIZED ALIGNED) \
    DELETE(X, OLD_A_B, delete_aligned_nothrow, ALIGNED NOTHROW) \
    EXTRA(X, OLD_COUNT_SIZE, mi_reallocn) EXTRA(X, OLD_COUNT_SIZE, mi_recalloc) \
    EXTRA(X, OLD_COUNT_SIZE, mi_new_reallocn) EXTRA(X, OLD_COUNT_SIZE, mi_reallocarray) \
    EXTRA(X, PLACE_A_B, reallocarr) EXTRA(X, PLACE_A_B, mi_reallocarr) \
    EXTRA(X, HEAP_OLD_A, mi_heap_realloc) EXTRA(X, HEAP_OLD_A, mi_heap_reallocf) \
    EXTRA(X, HEAP_OLD_A, mi_heap_rezalloc) EXTRA(X, HEAP_OLD_A, mi_theap_realloc) \
    EXTRA(X, OLD_SIZE_A, rallocx) EXTRA(X, OLD_A_B, sdallocx) \
    EXTRA(X, OLD_SIZE_A, mi_realloc_aligned) EXTRA(X, OLD_A_B, mi_free_size_aligned) \
    EXTRA(X, OLD_SIZE_A, mi_rezalloc_aligned) EXTRA(X, OLD_SIZE_A, scalable_aligned_realloc) \
    EXTRA(X, OUT_A_SIZE, scalable_posix_memalign) \
    \
    EXTRA(X, OLD_SIZE_A_B, mi_realloc_aligned_at) EXTRA(X, OLD_SIZE_A_B, mi_rezalloc_aligned_at) \
    EXTRA(X, OLD_SIZE_A_B, mi_urealloc) EXTRA(X, OLD_COUNT_SIZE_A, mi_recalloc_aligned) \
    EXTRA(X, OLD_COUNT_SIZE_A, mi_aligned_recalloc) \
    EXTRA(X, HEAP_OLD_A_B, mi_heap_reallocn) EXTRA(X, HEAP_OLD_A_B, mi_heap_recalloc) \
    EXTRA(X, HEAP_OLD_A_B, mi_heap_realloc_aligned) \
    EXTRA(X, HEAP_OLD_A_B, mi_heap_rezalloc_aligned) \
    \
    EXTRA(X, OLD_COUNT_SIZE_A_B, mi_recalloc_aligned_at) \
    EXTRA(X, OLD_COUNT_SIZE_A_B, mi_aligned_offset_recalloc) \
    EXTRA(X, HEAP_OLD_A_B_C, mi_heap_realloc_aligned_at) \
    EXTRA(X, HEAP_OLD_A_B_C, mi_heap_rezalloc_aligned_at) \
    EXTRA(X, HEAP_OLD_A_B_C, mi_heap_recalloc_aligned) \
    \
    EXTRA(X, HEAP_OLD_A_B_C_D, mi_heap_recalloc_aligned_at)
// clang-format on

#define DEFINE(shape, name, symbol, home) shape(name)
CALLS(DEFINE)

// A C++ runtime's `new` is a call to malloc, and more only if that fails. Doing that call here
// tells the callers of `new` apart.
static void *(*next_runtime_new)(size_t n);

__attribute__((noinline)) static void *choose_runtime_new(size_t n, size_t stratum) {
    struct choice choice = chooser_choose(stratum, n);
    void *result = next_malloc(n ? n : 1);
    if (choice.interval && result)
        ledger_add((uintptr_t)result, n, choice);
    return result;
}

static void *heap_runtime_new(size_t n) {
    size_t stratum = CALLER_STRATUM(n);
    void *result =
        chooser_passes(stratum, n) ? next_malloc(n ? n : 1) : choose_runtime_new(n, stratum);
    return result ? result : next_runtime_new(n);
}

// A table of them would have to be relocated in every process.
#define SHOW(shape, name, symbol, home) \
    take((struct stand_in){symbol, (void *)heap_##name, (void **)&next_##name, home});

void allocator_stand_ins(void (*take)(struct stand_in stand_in)) {
    CALLS(SHOW)
    SHOW(SIZE, runtime_new, "_Znw" SIZED, IN_CXX_RUNTIME)
}
