#include "worker/stack_rings.h"

#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "channel/now.h"
#include "common/events/goroutine_copy.h"
#include "worker/perf_records.h"

enum {
    RING_BYTES = 256 * 1024,
    MOST_RINGS = 20, // as many as libc starts for aio_* or getaddrinfo_a

    // A record's size has 16 bits, and all but the stack takes less than this.
    RECORD_HEAD_BYTES = 512,
    MOST_RECORD_BYTES = 65536,
    MOST_COPY_BYTES = MOST_RECORD_BYTES - RECORD_HEAD_BYTES,
};

#define RETRY_NS SECOND_NS

static size_t mapping_bytes(const struct stack_rings *rings) {
    return rings->channel->sampling->page_bytes + RING_BYTES;
}

static _Atomic uint32_t *count_of(const struct stack_rings *rings) {
    return &rings->channel->sampling->counts.stack_rings;
}

// The host needs its share of the memory that its user may lock.
bool stack_rings_have_room(const struct stack_rings *rings) {
    struct rlimit64 limit = {0, 0};
    SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    uint32_t count = atomic_load(count_of(rings));
    return count < MOST_RINGS &&
           (geteuid() == 0 || (count + UINT64_C(1)) * RING_BYTES <= limit.rlim_cur / 4);
}

// A little off the round figure, so that it cannot fall in step with paced work.
static uint32_t choose_period_ns(uint64_t hz, uint32_t copy_bytes, pid_t tid) {
    uint64_t capacity = RING_BYTES / (copy_bytes + RECORD_HEAD_BYTES);
    uint64_t period_ns = MAX(SECOND_NS / hz, 3 * STACK_RING_DRAIN_NS / capacity);
    return (uint32_t)(period_ns + period_ns * (12 + (uint32_t)tid % 16) / 1000);
}

static int open_event(const struct stack_rings *rings, const struct stack_ring *ring, pid_t tid) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = ring->period_ns,
        .sample_type = PERF_RECORDS_SAMPLE_TYPE | (ring->has_chains ? PERF_SAMPLE_CALLCHAIN : 0),
        .sample_regs_user = perf_records_register_mask(),
        .sample_stack_user = ring->copy_bytes,
        .exclude_kernel = rings->omits_kernel,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)SYS(perf_event_open, &attributes, tid, -1, -1, 0);
}

static void open_ring(struct stack_rings *rings, struct stack_ring *ring, pid_t tid) {
    int event = open_event(rings, ring, tid);
    if ((event == -EACCES || event == -EPERM) && !rings->omits_kernel) {
        rings->omits_kernel = true;
        event = open_event(rings, ring, tid);
    }
    // Had the thread ended, its id might by now be that of another process.
    bool is_there = sys_clock_ns(sys_thread_clock(tid, CPU_EXACT)) != 0;
    void *mapping = event >= 0 && is_there ? mmap(NULL, mapping_bytes(rings),
                                                  PROT_READ | PROT_WRITE, MAP_SHARED, event, 0)
                                           : MAP_FAILED;
    if (event >= 0)
        close(event);
    if (mapping != MAP_FAILED) {
        ring->mapping = mapping;
        atomic_fetch_add(count_of(rings), 1);
        CHANNEL_TRACE(rings->channel, "thread %d is sampled without signals, every %u ns", (int)tid,
                      ring->period_ns);
    } else if (is_there) {
        rings->refused_ns = now_ns();
    }
}

void stack_rings_fit(struct stack_rings *rings, struct stack_ring *ring,
                     const struct thread_facts *thread) {
    const struct settings *settings = &rings->channel->recording->settings;
    uint64_t most_bytes = MIN(settings->stack_limit_bytes, MOST_COPY_BYTES);
    uint32_t copy_bytes =
        (uint32_t)MIN(atomic_load(&thread->guessed_stack_bytes), most_bytes) & ~UINT32_C(7);
    bool is_go = atomic_load(&rings->channel->sampling->has_goroutine_layout);
    if ((ring->mapping && copy_bytes <= ring->copy_bytes && ring->has_chains == is_go) ||
        (rings->refused_ns && now_ns() - rings->refused_ns < RETRY_NS))
        return;
    stack_rings_close(rings, ring);
    if (!stack_rings_have_room(rings))
        return;
    pid_t tid = atomic_load(&thread->tid);
    ring->copy_bytes = copy_bytes;
    ring->has_chains = is_go;
    ring->period_ns = choose_period_ns(settings->hz, copy_bytes, tid);
    open_ring(rings, ring, tid);
}

void stack_rings_close(struct stack_rings *rings, struct stack_ring *ring) {
    if (ring->mapping) {
        munmap(ring->mapping, mapping_bytes(rings));
        atomic_fetch_sub(count_of(rings), 1);
    }
    ring->mapping = NULL;
}

static void copy_out(void *to, const uint8_t *data, uint64_t position, size_t bytes) {
    size_t offset = (size_t)(position % RING_BYTES), first = MIN(bytes, RING_BYTES - offset);
    memcpy(to, data + offset, first);
    memcpy((uint8_t *)to + first, data, bytes - first);
}

// It stays valid until the next call.
static const struct event *event_of(const struct perf_record *record, uint32_t period_ns,
                                    bool has_stack, uint32_t generation) {
    static _Alignas(8) uint8_t room[sizeof(struct sample_event) + sizeof(struct capture) +
                                    sizeof(struct goroutine_place) + MOST_RECORD_BYTES];
    struct sample_event *sample = (void *)room;
    *sample = (struct sample_event){
        .head = {record->monotonic_ns, EVENT_SAMPLE, sizeof *sample},
        .weight_ns = period_ns,
        .state = record->is_in_kernel ? LOG_STATE_KERNEL : LOG_STATE_USER,
        .clock = LOG_CLOCK_PERF,
        .may_be_fault = record->may_be_fault,
    };
    struct capture *capture = event_capture(&sample->head);
    *capture = (struct capture){
        .module_generation = generation,
        .known_registers = ALL_REGISTERS,
        .segment_count = has_stack,
        .segments = {{record->registers[ARCH_STACK_POINTER], record->stack_bytes,
                      record->is_stack_cut ? SEGMENT_AT_GUESS : SEGMENT_WHOLE}},
    };
    memcpy(capture->registers, record->registers, sizeof capture->registers);
    size_t chain_bytes = goroutine_copy_chain(capture, record->chain, LATER_READ_NEVER);
    memcpy(capture->bytes + chain_bytes, record->stack, record->stack_bytes);
    return &sample->head;
}

uint64_t stack_rings_drain(const struct stack_rings *rings, struct stack_ring *ring,
                           struct recorder *recorder, struct recorded_thread *thread) {
    static uint8_t bytes[MOST_RECORD_BYTES];
    struct perf_event_mmap_page *control = ring->mapping;
    if (!control)
        return 0;
    struct sampling *sampling = rings->channel->sampling;
    const uint8_t *data = (const uint8_t *)control + sampling->page_bytes;
    bool has_stack = rings->channel->recording->settings.stacks & STACKS_NATIVE;
    // The kernel publishes the head after a record, and reads the tail before it overwrites one.
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE), total_ns = 0;
    uint64_t tail = control->data_tail;
    uint32_t generation = head != tail ? generations_stamp(&sampling->generations) : 0;
    for (struct perf_event_header header; head - tail >= sizeof header; tail += header.size) {
        copy_out(&header, data, tail, sizeof header);
        if (header.size < sizeof header || header.size > head - tail)
            break;
        copy_out(bytes, data, tail, header.size);
        struct perf_record record;
        if (!perf_records_parse_chained(bytes, header.size, ring->has_chains, &record))
            continue;
        uint64_t weight_ns = MAX(record.lost_count, 1) * ring->period_ns;
        struct loss_event loss = {{now_ns(), EVENT_LOST_SAMPLES, 0}, record.lost_count, weight_ns};
        recorder_add_event(recorder, thread,
                           loss.count ? &loss.head
                                      : event_of(&record, ring->period_ns, has_stack, generation));
        total_ns += weight_ns;
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
    return total_ns;
}
