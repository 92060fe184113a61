#include "sampler/memory_locks.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "channel/pool_memory.h"
#include "sampler/next.h"
#include "sampler/presence.h"
#include "sampler/signal/host_stack.h"

// The linker's marks at the two ends of this library.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

static _Atomic bool has_given_up;

void memory_locks_give_up(void) { atomic_store(&has_given_up, true); }

typedef void range_visitor(uintptr_t start, uintptr_t end, void *context);

static void visit_pages(uintptr_t start, size_t bytes, range_visitor *visit, void *context) {
    uintptr_t mask = sampling.page_bytes - 1;
    if (start && bytes)
        visit(start & ~mask, (start + bytes + mask) & ~mask, context);
}

static void visit_thread(const struct slot *slot, range_visitor *visit, void *context) {
    visit_pages((uintptr_t)slot->samples.bytes, SAMPLE_RING_BYTES, visit, context);
    visit_pages((uintptr_t)slot->calls.bytes, CALL_RING_BYTES, visit, context);
    visit_pages((uintptr_t)atomic_load(&slot->facts.mirror), sizeof(struct mirror), visit, context);
    visit_pages((uintptr_t)atomic_load(&slot->heap), sizeof(struct heap_thread), visit, context);
    visit_pages((uintptr_t)atomic_load(&slot->locks), sizeof(struct lock_thread), visit, context);
    if (atomic_load(&slot->state) == SLOT_LIVE)
        visit_pages((uintptr_t)slot->alternate_stack, host_stacks.our_bytes, visit, context);
}

static void visit_ours(range_visitor *visit, void *context) {
    const struct own_memory *memory = &sampling.own_memory;
    for (uint32_t i = 0; i < atomic_load(&memory->count); i++)
        visit_pages(memory->lasting[i].start, memory->lasting[i].bytes, visit, context);
    for (uint32_t i = 0; i < memory->heap_count; i++)
        visit_pages(memory->heap[i].start, memory->heap[i].bytes, visit, context);
    visit_pages((uintptr_t)__ehdr_start, (size_t)(_end - __ehdr_start), visit, context);
    visit_pages((uintptr_t)sampling.pool_memory, pool_memory_bytes(sampling.pool.block_count),
                visit, context);
    visit_pages(atomic_load(&sampling.heap.table), atomic_load(&sampling.heap.table_bytes), visit,
                context);
    FOR_EACH_SLOT(slot, &sampling.slots)
        visit_thread(slot, visit, context);
}

// Finds the first of our ranges that ends after `from`.
struct search {
    uintptr_t from, start, end;
};

static void keep_first(uintptr_t start, uintptr_t end, void *context) {
    struct search *search = context;
    if (end > search->from && start < search->start)
        *search = (struct search){search->from, start, end};
}

// The kernel joins neighbouring mappings, so one of them may hold both ours and the host's.
static void visit_hosts_part(uintptr_t start, uintptr_t end, range_visitor *visit, void *context) {
    while (start < end) {
        struct search ours = {start, end, end};
        visit_ours(keep_first, &ours);
        if (ours.start > start)
            visit(start, ours.start, context);
        start = ours.end;
    }
}

// Each line of the file begins with START-END and a space. This may run inside an allocator.
static bool visit_hosts(range_visitor *visit, void *context) {
    long file = SYS(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char text[512] = "";
    uintptr_t bounds[2] = {0, 0};
    size_t field = 0;
    for (long length; (length = SYS(read, file, text, sizeof text)) > 0;) {
        for (const char *at = text; at < text + length; at++) {
            if (*at == '\n') {
                visit_hosts_part(bounds[0], bounds[1], visit, context);
                bounds[0] = bounds[1] = field = 0;
            } else if (field < 2 && (*at == '-' || *at == ' ')) {
                field++;
            } else if (field < 2) {
                bounds[field] =
                    bounds[field] << 4 | (uintptr_t)(*at - (*at > '9' ? 'a' - 10 : '0'));
            }
        }
    }
    SYS(close, file);
    return true;
}

static void add_bytes(uintptr_t start, uintptr_t end, void *total) {
    *(uint64_t *)total += end - start;
}

// Like mlockall, this passes over pages that cannot be brought in.
static void lock(uintptr_t start, uintptr_t end, void *flags) {
    SYS(mlock2, start, end - start, *(const int *)flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

static void unlock(uintptr_t start, uintptr_t end, void *unused) {
    (void)unused;
    SYS(munlock, start, end - start);
}

static bool lock_hosts_alone(int flags, uint64_t limit_bytes) {
    uint64_t bytes = 0;
    if (!visit_hosts(add_bytes, &bytes) || bytes > limit_bytes ||
        SYS(mlock2, sampling.pool_memory, 0, 0) != 0)
        return false;
    if (flags & MCL_FUTURE)
        NEXT(mlockall)(flags & ~MCL_CURRENT);
    else if (atomic_load(&sampling.own_memory.is_future_locked))
        SYS(munlockall);
    visit_ours(unlock, NULL);
    return visit_hosts(lock, &flags);
}

// `has_locked` says whether the kernel has locked everything. Returns whether the host's part is.
static bool leave_ours_out(bool has_locked, int flags, uint64_t limit_bytes) {
    if (has_locked)
        visit_ours(unlock, NULL);
    else if (!lock_hosts_alone(flags, limit_bytes))
        return false;
    atomic_store(&sampling.own_memory.is_future_locked, flags & MCL_FUTURE);
    return true;
}

int memory_locks_lock_all(int flags) {
    int saved_errno = errno, result = NEXT(mlockall)(flags);
    struct rlimit64 limit = {0, 0};
    if ((result != 0 && errno != ENOMEM) || !presence_is_active() || atomic_load(&has_given_up) ||
        SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit) != 0 || limit.rlim_cur == RLIM64_INFINITY)
        return result;
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS);
    bool has_gate = lock_acquire(&sampling.gate); // so that the worker maps nothing meanwhile
    bool is_locked = leave_ours_out(result == 0, flags, limit.rlim_cur);
    if (has_gate)
        lock_release(&sampling.gate);
    sys_change_mask(SIG_SETMASK, mask);
    if (!is_locked)
        return result;
    errno = saved_errno;
    return 0;
}

void memory_locks_spare(const void *start, size_t bytes) {
    if (atomic_load(&sampling.own_memory.is_future_locked) && !atomic_load(&has_given_up))
        visit_pages((uintptr_t)start, bytes, unlock, NULL);
}

void memory_locks_spare_thread(const struct slot *slot) {
    if (atomic_load(&sampling.own_memory.is_future_locked) && !atomic_load(&has_given_up))
        visit_thread(slot, unlock, NULL);
}
