#include "process/brief.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "channel/clocks.h"
#include "channel/identity.h"
#include "common/log/chunk.h"
#include "common/log/preamble.h"
#include "process/worker_link.h"
#include "sampler/presence.h"
#include "sampler/signal/handler.h"

enum {
    // More time without a tick has a cause, which the worker finds out.
    MOST_TICKS_MISSED = 2,

    ONLY_THREAD = 1,
};

static _Atomic bool is_forbidden;

// The others have work for the worker while the program sleeps, or need a first sample later.
static bool are_settings_plain(const struct settings *settings) {
    return settings->modes == MODE_CPU && !settings->start_ns && !settings->duration_ns &&
           !settings->rotate_ns && !settings->toggle && !settings->verbose &&
           !settings->has_thread_filter;
}

static bool has_other_threads(void) {
    FOR_EACH_SLOT(slot, &sampling.slots)
        if (slot != this_thread.slot && atomic_load(&slot->state) != SLOT_FREE)
            return true;
    return false;
}

bool brief_may_begin_alone(void) {
    const struct role *role = &recording.role;
    return recording.has_plain_log && !role->is_first_of_run && !role->has_new_settings &&
           are_settings_plain(&recording.settings) && !host.program.rank[0] &&
           lifecycle_recording(&sampling.lifecycle) == RECORDING_RUNNING &&
           !atomic_load(&is_forbidden) && !atomic_load(&sampling.has_go) &&
           !(atomic_load(&host.avoided_calls) & AVOID_TREE) && !has_other_threads();
}

void brief_begin_alone(void) {
    worker_link_put_off();
    clocks_start_all(&sampling);
    if (atomic_load(&sampling.counts.unsampled_threads) > 0) // no tick will come
        worker_link_summon();
}

void brief_get_worker(void) {
    // A tick may just have sent for it.
    if (presence_phase() == PHASE_UNATTENDED || atomic_load(&line.state) == LINE_POSTED)
        worker_link_tell(REQUEST_FIND_LOG, 0, NULL);
}

bool brief_is_hurt_by_limit(int kind) {
    return kind == RLIMIT_NOFILE || kind == RLIMIT_NPROC || kind == RLIMIT_AS ||
           kind == RLIMIT_DATA;
}

void brief_forbid(void) {
    atomic_store(&is_forbidden, true);
    worker_link_summon();
}

bool brief_is_uneventful(void) {
    const struct process_facts *process = &host.process;
    uint64_t explained_ns = process->cpu_base_ns + process->startup_cpu_ns +
                            atomic_load(&host.setup_cpu_ns) + process->unlogged_cpu_ns;
    return presence_phase() == PHASE_UNATTENDED && this_thread.slot &&
           !sampling_has_waiting_captures(&sampling) &&
           !atomic_load(&sampling.reapings.added_count) &&
           sys_children_cpu_ns() == process->children_base_ns &&
           sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID) <
               explained_ns + MOST_TICKS_MISSED * sampling.tick_ns;
}

// zlib's, for common/log/chunk.c. libprof.so cannot link zlib, and sums only a few hundred bytes.
uLong crc32_z(uLong sum, const Bytef *bytes, z_size_t count) {
    uint32_t remainder = ~(uint32_t)sum;
    for (size_t bit = 0; bit < 8 * count; bit++) {
        remainder ^= bit % 8 == 0 ? bytes[bit / 8] : 0;
        remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
    }
    return ~remainder;
}

// The fields lie from two bytes after `record`, up to `end`. Returns the record's end.
static uint8_t *close_record(uint8_t *record, enum log_record kind, uint8_t *end) {
    size_t bytes = (size_t)(end - record) - 2;
    uint8_t head[1 + LOG_MAX_VARINT_BYTES] = {(uint8_t)kind};
    size_t head_bytes = (size_t)(log_put_varint(head + 1, bytes) - head);
    memmove(record + head_bytes, record + 2, bytes);
    return (uint8_t *)mempcpy(record, head, head_bytes) + bytes;
}

static uint8_t *put_numbers(uint8_t *at, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        at = log_put_varint(at, numbers[i]);
    return at;
}

#define NUMBERS(at, ...)                                   \
    put_numbers((at) + 2, (const uint64_t[]){__VA_ARGS__}, \
                sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
#define RECORD(at, kind, ...) close_record(at, kind, NUMBERS(at, __VA_ARGS__))

static uint64_t time_in_run(uint64_t monotonic_ns) {
    return monotonic_ns - MIN(monotonic_ns, recording.run.start_monotonic_ns);
}

static uint8_t *put_opening(uint8_t *at) {
    struct utsname system = {.nodename = ""};
    SYS(uname, &system);
    const struct preamble preamble = {&recording.run,
                                      &host.process,
                                      &host.program,
                                      &recording.settings,
                                      time_in_run(host.process.start_ns),
                                      system.nodename,
                                      host.program.executable,
                                      host.process.parent_pid,
                                      .repeats_settings = true};
    at = close_record(at, LOG_RECORD_PROCESS, preamble_put_process(at + 2, &preamble));
    at = close_record(at, LOG_RECORD_RECORDING, preamble_put_recording(at + 2, &preamble));
    handler_note_thread_name();
    union thread_name name = thread_name_of(&this_thread.slot->facts);
    uint8_t *end = NUMBERS(at, ONLY_THREAD, (uint64_t)sampling.pid, preamble.start_at_ns);
    return close_record(at, LOG_RECORD_THREAD, preamble_put_text(end, name.text));
}

static uint8_t *put_accounts(uint8_t *at) {
    const struct process_facts *process = &host.process;
    uint64_t now_ns = time_in_run(sys_clock_ns(CLOCK_MONOTONIC));
    uint64_t clock_ns = sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t setup_ns = atomic_load(&host.setup_cpu_ns);
    uint64_t cpu_ns = clock_ns - MIN(clock_ns, process->cpu_base_ns + setup_ns);
    at = RECORD(at, LOG_RECORD_CONDITIONS, ONLY_THREAD, 1, LOG_CONDITION_AFTER_LAST_TICK,
                cpu_ns - MIN(cpu_ns, process->startup_cpu_ns));
    at = RECORD(at, LOG_RECORD_THREAD_TIME, ONLY_THREAD, now_ns, cpu_ns);
    at = RECORD(at, LOG_RECORD_PROCESS_TIME, now_ns, cpu_ns, setup_ns, 0, process->startup_cpu_ns);
    at = RECORD(at, LOG_RECORD_CHILDREN_TIME, now_ns, clock_ns, process->children_base_ns);
    return RECORD(at, LOG_RECORD_END, now_ns, LOG_END_EXIT);
}

// Negative unless the path leads to this run's log.
static int open_log(void) {
    int log = (int)SYS(openat, AT_FDCWD, recording.path_pattern,
                       O_RDWR | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_LARGEFILE);
    uint8_t head[RUN_CHUNK_MAX_BYTES] = {0};
    long bytes = log < 0 ? 0 : SYS(pread64, log, head, sizeof head);
    struct run_chunk owner;
    if (log < 0 || (bytes > 0 && log_chunk_decode_run(head, (size_t)bytes, &owner) &&
                    owner.run_id == recording.run.id))
        return log;
    SYS(close, log);
    return -1;
}

// A mapping holds the file's lock as a descriptor does.
bool brief_hold_log(void) {
    int log = open_log();
    if (log < 0)
        return false;
    struct flock64 range = {.l_type = F_RDLCK, .l_start = LOCK_OF_RUN, .l_len = 1};
    long mapping = SYS(wide_fcntl, log, F_OFD_SETLK, &range) == 0
                       ? SYS(map, 0, 1, PROT_NONE, MAP_PRIVATE, log, 0)
                       : -1;
    SYS(close, log);
    return ((uintptr_t)mapping & (sampling.page_bytes - 1)) == 0;
}

// A reader skips a chunk that went in part, and the worker finds out why it did.
static bool append_stream(int log) {
    static uint8_t chunk[LOG_HEADER_BYTES + 2 * MOST_PREAMBLE_BYTES];
    uint8_t *payload = chunk + LOG_HEADER_BYTES;
    size_t payload_bytes = (size_t)(put_accounts(put_opening(payload)) - payload);
    size_t bytes =
        log_chunk_seal(chunk, &(struct chunk_header){LOG_CODEC_NONE, 0, recording.run.id,
                                                     random_id(), payload_bytes, payload_bytes});
    return SYS(write, log, chunk, bytes) == (long)bytes;
}

static bool write_log(void) {
    struct rlimit64 size = {0, 0};
    SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &size);
    if (size.rlim_cur != RLIM64_INFINITY) // the kernel would signal the thread that reaches it
        return false;
    int log = open_log();
    if (log < 0)
        return false;
    bool is_written = append_stream(log);
    SYS(close, log);
    return is_written;
}

bool brief_end_alone(void) {
    if (presence_phase() != PHASE_UNATTENDED)
        return false;
    signal_set mask = sys_change_mask(SIG_BLOCK, ALL_SIGNALS);
    bool has_ended =
        brief_is_uneventful() && write_log() && lifecycle_move(&sampling.lifecycle, MOVE_EXIT);
    sys_change_mask(SIG_SETMASK, mask);
    return has_ended;
}
