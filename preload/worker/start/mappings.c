#include "worker/start/mappings.h"

#include <sys/mman.h>

// malloc maps at least 128 KiB at a time, and mostly 1 MiB or more. Any further ones go unlisted.
enum { MOST_HEAP_RANGES = 1024 };

static const struct channel *channel;
static struct memory_range ranges[MOST_HEAP_RANGES];

void mappings_publish(const struct channel *own_channel) {
    channel = own_channel;
    channel->sampling->own_memory.heap = ranges;
}

// A free place starts at 0.
static void replace(const void *old_start, const void *start, size_t bytes) {
    if (!channel)
        return;
    uint32_t *count = &channel->sampling->own_memory.heap_count, place = 0;
    while (place < *count && ranges[place].start != (uintptr_t)old_start)
        place++;
    if (place == MOST_HEAP_RANGES || (place == *count && !start))
        return;
    ranges[place] = (struct memory_range){(uintptr_t)start, bytes};
    *count += place == *count;
}

static bool would_be_locked(void) {
    return channel && atomic_load(&channel->sampling->own_memory.is_future_locked) &&
           !(atomic_load(&channel->host->avoided_calls) & AVOID_LOCKS);
}

void *__real_mmap64(void *place, size_t bytes, int rights, int flags, int file, int64_t offset);
void *__real___mremap(void *old_start, size_t old_bytes, size_t bytes, int flags, ...);
int __real_munmap(void *start, size_t bytes);

// A mapping that grows stays unlocked, so only its first page ever counts, and only for a moment.
static void *map_unlocked(size_t bytes, int rights, int flags) {
    void *page = __real_mmap64(NULL, 1, rights, flags, -1, 0);
    if (page == MAP_FAILED)
        return MAP_FAILED;
    SYS(munlock, page, 1);
    void *start = __real___mremap(page, 1, bytes, MREMAP_MAYMOVE);
    if (start != MAP_FAILED)
        return start;
    __real_munmap(page, 1);
    start = __real_mmap64(NULL, bytes, rights, flags, -1, 0); // a filter may refuse mremap
    if (start != MAP_FAILED)
        SYS(munlock, start, bytes);
    return start;
}

static void *map(void *place, size_t bytes, int rights, int flags, int file, int64_t offset) {
    bool is_heap = !place && (flags & MAP_ANONYMOUS) && (flags & MAP_PRIVATE);
    void *start = is_heap && would_be_locked()
                      ? map_unlocked(bytes, rights, flags)
                      : __real_mmap64(place, bytes, rights, flags, file, offset);
    if (is_heap && start != MAP_FAILED)
        replace(NULL, start, bytes);
    return start;
}

#define WRAP_MAP(name, offset_type)                                                 \
    void *__wrap_##name(void *, size_t, int, int, int, offset_type);                \
    void *__wrap_##name(void *place, size_t bytes, int rights, int flags, int file, \
                        offset_type offset) {                                       \
        return map(place, bytes, rights, flags, file, offset);                      \
    }
WRAP_MAP(__mmap, long)
WRAP_MAP(mmap, long)
WRAP_MAP(mmap64, int64_t)

// malloc never names the new place.
void *__wrap___mremap(void *old_start, size_t old_bytes, size_t bytes, int flags, ...);
void *__wrap___mremap(void *old_start, size_t old_bytes, size_t bytes, int flags, ...) {
    void *start = __real___mremap(old_start, old_bytes, bytes, flags);
    if (start != MAP_FAILED)
        replace(old_start, start, bytes);
    return start;
}

int __wrap_munmap(void *start, size_t bytes);
int __wrap_munmap(void *start, size_t bytes) {
    int result = __real_munmap(start, bytes);
    if (result == 0)
        replace(start, NULL, 0);
    return result;
}

int __wrap___munmap(void *start, size_t bytes);
int __wrap___munmap(void *start, size_t bytes) { return __wrap_munmap(start, bytes); }
