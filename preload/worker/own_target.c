#include "worker/own_target.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel/now.h"
#include "channel/runtime_board.h"
#include "worker/socket_diagnostics.h"

static size_t read_memory(void *context, void *to, uintptr_t from, size_t bytes) {
    return own_reader_read(&((struct own_target *)context)->reader, to, from, bytes);
}

static const struct channel *channel_of(void *context) {
    return ((struct own_target *)context)->channel;
}

static uint64_t read_time(void *unused) {
    (void)unused;
    return now_ns();
}

static uint64_t process_cpu_ns(void *unused) {
    (void)unused;
    return sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t profiler_cpu_ns(void *context) {
    const struct own_target *own = context;
    return atomic_load(&own->channel->host->setup_cpu_ns) + own->earlier_workers_cpu_ns +
           sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t children_cpu_ns(void *context) {
    bool may_ask = !(atomic_load(&channel_of(context)->host->avoided_calls) & AVOID_TREE);
    return may_ask ? sys_children_cpu_ns() : 0;
}

static uint64_t thread_cpu_ns(void *unused, pid_t tid) {
    (void)unused;
    return sys_clock_ns(sys_thread_clock(tid, CPU_EXACT));
}

bool own_target_is_asking(const struct line *line, const struct thread_facts *thread) {
    return atomic_load(&line->state) == LINE_POSTED &&
           atomic_load(&line->asker) == atomic_load(&thread->tid);
}

// A thread notes its own name before it asks for anything that needs it.
static void refresh_name(void *context, struct thread_facts *thread) {
    char text[2 * THREAD_NAME_BYTES];
    if (own_target_is_asking(channel_of(context)->line, thread) ||
        !proc_read(text, sizeof text, "/proc/self/task/%d/comm", (int)atomic_load(&thread->tid)))
        return;
    union thread_name name = {""};
    memcpy(name.text, text, MIN(strlen(text), sizeof name.text) - 1);
    thread_set_name(thread, &name);
}

static bool has_waiting_captures(void *context) {
    return sampling_has_waiting_captures(channel_of(context)->sampling);
}

static void note_unload(void *context) {
    atomic_fetch_add(&channel_of(context)->frame_rules->unloads_begun, 1);
    atomic_fetch_add(&channel_of(context)->frame_rules->unloads_ended, 1);
}

static bool has_user(void *unused, uid_t user) {
    (void)unused;
    return user == geteuid() || user == getuid();
}

// A long countdown from a time of churn would hide what the stratum allocates now.
static void set_heap_interval(void *context, uint32_t stratum, uint32_t bytes) {
    struct sampling *sampling = channel_of(context)->sampling;
    if (atomic_exchange(&atomic_load(&sampling->heap.intervals)[stratum], bytes) / 4 <= bytes)
        return;
    FOR_EACH_SLOT(slot, &sampling->slots) {
        struct heap_thread *thread = atomic_load(&slot->heap);
        if (thread)
            atomic_store_explicit(&thread->countdowns.left[stratum], 0, memory_order_relaxed);
    }
}

static uint64_t profiler_bytes(void *context) {
    enum { FIXED_BYTES = 256 * 1024 }; // the buffers and tables that even a small program touches
    const struct heap_queue *queue = &channel_of(context)->sampling->heap;
    struct mallinfo2 heap = mallinfo2();
    return FIXED_BYTES + heap.uordblks + heap.hblkhd + atomic_load(&queue->table_bytes) +
           MIN(atomic_load(&queue->ring.written), HEAP_RING_BYTES);
}

static int open_socket_diagnostics(void *context) {
    return socket_diagnostics_open(channel_of(context)->host);
}

// Unlike sys_map's, this memory never counts against a program that locks all of its own.
static struct runtime_board *map_board(void) {
    void *board = mmap(NULL, sizeof(struct runtime_board), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (board == MAP_FAILED)
        return NULL;
    SYS(madvise, board, sizeof(struct runtime_board), MADV_NOHUGEPAGE);
    return board;
}

static void show_runtime(void *context, const struct runtime *runtime) {
    struct sampling *sampling = channel_of(context)->sampling;
    if (runtime && !sampling->runtime_memory)
        sampling->runtime_memory = map_board();
    struct runtime_board *board = runtime ? sampling->runtime_memory : NULL;
    if (board)
        board->runtime = *runtime;
    atomic_store(&sampling->runtime, board);
}

static void show_goroutines(void *context, const struct goroutine_layout *layout) {
    struct sampling *sampling = channel_of(context)->sampling;
    if (atomic_load(&sampling->has_goroutine_layout))
        return;
    sampling->goroutine_layout = *layout;
    atomic_store(&sampling->has_goroutine_layout, true);
}

void own_target_init(struct own_target *own, const struct channel *channel) {
    *own = (struct own_target){
        .channel = channel,
        .target = {.program = &channel->host->program,
                   .process = &channel->host->process,
                   .memory = {read_memory, own},
                   .proc = PROC_SELF,
                   .generations = &channel->sampling->generations,
                   .known_modules = &channel->sampling->known_modules,
                   .context = own,
                   .now_ns = read_time,
                   .process_cpu_ns = process_cpu_ns,
                   .profiler_cpu_ns = profiler_cpu_ns,
                   .working_cpu_ns = profiler_cpu_ns,
                   .thread_cpu_ns = thread_cpu_ns,
                   .refresh_name = refresh_name,
                   .has_waiting_captures = has_waiting_captures,
                   .note_unload = note_unload,
                   .has_user = has_user,
                   .children_cpu_ns = children_cpu_ns,
                   .set_heap_interval = set_heap_interval,
                   .profiler_bytes = profiler_bytes,
                   .open_socket_diagnostics = open_socket_diagnostics,
                   .show_goroutines = show_goroutines,
                   .show_runtime = show_runtime},
    };
}

void own_target_adopt_thread(struct own_target *own) {
    own_reader_init(&own->reader, own->channel);
}

void own_target_release_thread(struct own_target *own) {
    own->earlier_workers_cpu_ns += sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}
