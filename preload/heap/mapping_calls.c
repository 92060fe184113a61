// Stand-ins for the calls by which a program maps anonymous memory. An allocator's own calls do not
// come here: libc's are internal, and another's are left bound to libc.
#include <stdarg.h>
#include <unistd.h>

#include "heap/ledger.h"
#include "heap/stand_ins.h"
#include "sampler/signal/summons.h"

static _Atomic bool has_mapped, has_reserved;

// 0 when no system call may be made for it.
static uint64_t call_time_ns(void) { return heap_is_heard(&sampling) ? quick_now_ns() : 0; }

static uint64_t in_pages(size_t bytes) {
    return ((uint64_t)bytes + sampling.page_bytes - 1) & ~(uint64_t)(sampling.page_bytes - 1);
}

static void note(enum mapping_change change, const void *start, uint64_t bytes,
                 uint64_t called_ns) {
    if (change == MAPPING_MAP || change == MAPPING_RESERVE)
        atomic_store(&has_mapped, true);
    if (change == MAPPING_RESERVE || change == MAPPING_DECOMMIT)
        atomic_store(&has_reserved, true);
    if (bytes > 0 && atomic_load(change == MAPPING_COMMIT ? &has_reserved : &has_mapped))
        ledger_note_mapping((struct mapping_event){
            .start = (uintptr_t)start, .bytes = bytes, .called_ns = called_ns, .change = change});
}

static void *note_mmap(void *start, size_t bytes, int protection, int flags, uint64_t called_ns) {
    if (start != MAP_FAILED && (flags & MAP_ANONYMOUS))
        note(protection & PROT_WRITE ? MAPPING_MAP : MAPPING_RESERVE, start, in_pages(bytes),
             called_ns);
    else if (start != MAP_FAILED && (flags & MAP_FIXED))
        note(MAPPING_UNMAP, start, in_pages(bytes), called_ns);
    return start;
}

static void note_mprotect(const void *start, size_t bytes, int protection, uint64_t called_ns) {
    if (protection == PROT_NONE || (protection & PROT_WRITE))
        note(protection == PROT_NONE ? MAPPING_DECOMMIT : MAPPING_COMMIT, start, in_pages(bytes),
             called_ns);
}

static void note_mremap(const void *old, size_t old_bytes, const void *start, size_t bytes,
                        uint64_t called_ns) {
    if (start != MAP_FAILED && atomic_load(&has_mapped))
        ledger_note_mapping((struct mapping_event){.start = (uintptr_t)start,
                                                   .bytes = in_pages(bytes),
                                                   .old_start = (uintptr_t)old,
                                                   .old_bytes = in_pages(old_bytes),
                                                   .called_ns = called_ns,
                                                   .change = MAPPING_MOVE});
}

static void note_break(const char *before, const char *after, uint64_t called_ns) {
    if (after > before)
        note(MAPPING_MAP, before, (size_t)(after - before), called_ns);
    else
        note(MAPPING_UNMAP, after, (size_t)(before - after), called_ns);
}

#define MAPS(name, offset_type)                                                              \
    static void *(*next_##name)(void *, size_t, int, int, int, offset_type);                 \
    static void *heap_##name(void *place, size_t bytes, int protection, int flags, int file, \
                             offset_type offset) {                                           \
        uint64_t called_ns = call_time_ns();                                                 \
        return note_mmap(next_##name(place, bytes, protection, flags, file, offset), bytes,  \
                         protection, flags, called_ns);                                      \
    }
MAPS(mmap, long)
MAPS(mmap64, int64_t)

static __typeof__(&munmap) next_munmap;
static __typeof__(&mprotect) next_mprotect;
static __typeof__(&pkey_mprotect) next_pkey_mprotect;
static __typeof__(&mremap) next_mremap;
static __typeof__(&brk) next_brk;
static __typeof__(&sbrk) next_sbrk;

static int heap_munmap(void *start, size_t bytes) {
    ledger_before_unmap();
    uint64_t called_ns = call_time_ns();
    int result = next_munmap(start, bytes);
    if (result == 0)
        note(MAPPING_UNMAP, start, in_pages(bytes), called_ns);
    return result;
}

static int heap_mprotect(void *start, size_t bytes, int protection) {
    uint64_t called_ns = call_time_ns();
    int result = next_mprotect(start, bytes, protection);
    if (result == 0)
        note_mprotect(start, bytes, protection, called_ns);
    return result;
}

static int heap_pkey_mprotect(void *start, size_t bytes, int protection, int key) {
    uint64_t called_ns = call_time_ns();
    int result = next_pkey_mprotect(start, bytes, protection, key);
    if (result == 0)
        note_mprotect(start, bytes, protection, called_ns);
    return result;
}

static void *heap_mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *place = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    uint64_t called_ns = call_time_ns();
    void *start = next_mremap(old, old_bytes, bytes, flags, place);
    note_mremap(old, old_bytes, start, bytes, called_ns);
    return start;
}

static void *heap_sbrk(intptr_t bytes) {
    uint64_t called_ns = call_time_ns();
    char *before = next_sbrk(bytes);
    if ((intptr_t)before != -1)
        note_break(before, before + bytes, called_ns);
    return before;
}

static int heap_brk(void *end) {
    uint64_t called_ns = call_time_ns();
    char *before = next_sbrk(0);
    int result = next_brk(end);
    if (result == 0 && (intptr_t)before != -1)
        note_break(before, next_sbrk(0), called_ns);
    return result;
}

#define SHOW(name) \
    take((struct stand_in){#name, (void *)heap_##name, (void **)&next_##name, IN_ANY_LIBRARY})

void mapping_stand_ins(void (*take)(struct stand_in stand_in)) {
    SHOW(sbrk);
    SHOW(brk);
    SHOW(munmap);
    SHOW(mprotect);
    SHOW(pkey_mprotect);
    SHOW(mremap);
    SHOW(mmap);
    SHOW(mmap64);
}

bool mappings_are_changed_by(long number) {
    return (number == ARCH_MAP_CALL || number == SYS_munmap || number == SYS_mprotect ||
            number == SYS_pkey_mprotect || number == SYS_mremap) &&
           ledger_is_open();
}

long mappings_make_call(long (*call)(long number, const long a[6]), long number, const long a[6]) {
    uint64_t called_ns = call_time_ns();
    long result = call(number, a);
    if (number == ARCH_MAP_CALL)
        note_mmap((void *)result, (size_t)a[1], (int)a[2], (int)a[3], called_ns);
    else if (number == SYS_mremap)
        note_mremap((void *)a[0], (size_t)a[1], (void *)result, (size_t)a[2], called_ns);
    else if (result == 0 && number == SYS_munmap)
        note(MAPPING_UNMAP, (void *)a[0], in_pages((size_t)a[1]), called_ns);
    else if (result == 0)
        note_mprotect((void *)a[0], (size_t)a[1], (int)a[2], called_ns);
    return result;
}
