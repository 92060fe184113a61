#include "recorder/recorder.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "recorder/locks/watch.h"
#include "recorder/parts.h"
#include "recorder/stream/preamble.h"

#define FILE_CHECK_INTERVAL_NS SECOND_NS

// A process that works and gets no samples still has its CPU time logged, this often at most.
#define UNSAMPLED_INTERVAL_NS (400 * MILLISECOND_NS)
#define LEAST_UNSAMPLED_NS (10 * MILLISECOND_NS)

static uint32_t id_of_thread(void *accounts, void *thread) { return accounts_id(accounts, thread); }

struct recorder *recorder_create(const struct target *target, struct sink sink,
                                 const struct settings *settings) {
    // Most of it is buffers, which cost nothing until they are touched. calloc would touch them.
    struct recorder *recorder =
        mmap(NULL, sizeof *recorder, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (recorder == MAP_FAILED)
        return NULL;
    struct stream *stream = &recorder->stream;
    stream->target = target;
    stream->settings = settings;
    stream->sink = sink;
    snprintf(recorder->executable, sizeof recorder->executable, "%s", target->program->executable);
    proc_find_program(target->proc, recorder->executable);
    modules_init(&recorder->modules, stream, recorder->executable);
    generated_code_init(&recorder->generated, stream);
    pacing_init(&recorder->pacing, target, &recorder->modules);
    stacks_init(&recorder->stacks, stream, &recorder->modules, &recorder->generated);
    waits_init(&recorder->waits, stream, &recorder->stacks);
    accounts_init(&recorder->accounts, stream, &recorder->waits);
    struct thread_namer namer = {&recorder->accounts, id_of_thread};
    heap_init(&recorder->heap, &recorder->stacks, namer);
    locks_init(&recorder->locks, &recorder->stacks, namer);
    return recorder;
}

void recorder_destroy(struct recorder *recorder) {
    heap_clear(&recorder->heap);
    pacing_forget(&recorder->pacing);
    accounts_deinit(&recorder->accounts);
    locks_deinit(&recorder->locks);
    waits_deinit(&recorder->waits);
    stacks_deinit(&recorder->stacks);
    generated_code_deinit(&recorder->generated);
    modules_deinit(&recorder->modules);
    stream_deinit(&recorder->stream);
    munmap(recorder, sizeof *recorder);
}

void recorder_follow_fork(struct recorder *recorder) {
    recorder->account = (struct stream_account){0};
    recorder->logged = (struct cpu_times){0};
    recorder->image_key = 0;
    recorder_forget_threads(recorder);
}

void recorder_forget_threads(struct recorder *recorder) {
    heap_clear(&recorder->heap);
    pacing_forget(&recorder->pacing);
    locks_forget_threads(&recorder->locks);
    accounts_deinit(&recorder->accounts);
    accounts_init(&recorder->accounts, &recorder->stream, &recorder->waits);
}

void recorder_forget_descriptors(struct recorder *recorder) {
    images_forget_descriptors(&recorder->modules.images);
    generated_code_forget_descriptors(&recorder->generated);
    accounts_forget_descriptors(&recorder->accounts);
}

void recorder_expect_fewer_rights(struct recorder *recorder) {
    accounts_keep_access(&recorder->accounts);
}

struct modules *recorder_modules(struct recorder *recorder) {
    return &recorder->modules;
}

static struct cpu_times read_cpu_times(const struct recorder *recorder) {
    const struct target *target = recorder->stream.target;
    uint64_t profiler_ns = target->profiler_cpu_ns(target->context);
    return (struct cpu_times){target->process_cpu_ns(target->context), profiler_ns};
}

static uint64_t children_cpu_ns(const struct target *target) {
    return target->children_cpu_ns ? target->children_cpu_ns(target->context) : 0;
}

void recorder_open_stream(struct recorder *recorder, const struct stream_opening *opening) {
    struct stream *stream = &recorder->stream;
    const struct process_facts *process = stream->target->process;
    uint64_t now_ns = target_now_ns(stream->target);
    bool is_first = opening->origin == STREAM_FROM_PROGRAM_START;
    if (is_first)
        recorder->logged = (struct cpu_times){process->cpu_base_ns, 0};
    else if (opening->origin == STREAM_FROM_NOW)
        recorder->logged = read_cpu_times(recorder);
    recorder->account = (struct stream_account){
        .is_open = true,
        .base = recorder->logged,
        .startup_cpu_ns = is_first ? process->startup_cpu_ns : 0,
        .files_checked_ns = now_ns,
        .time_checked_ns = now_ns,
        .shares_log = opening->shares_log,
        // A later stream's children may have spent their time before it began.
        .counts_all_children = is_first && opening->shares_log,
        .children_base_ns = is_first ? process->children_base_ns : children_cpu_ns(stream->target),
        .opened_ns = is_first ? process->start_ns : now_ns,
    };
    if (!recorder->image_key)
        recorder->image_key = opening->identity.id;

    stream_begin(stream, &opening->identity);
    images_begin_stream(&recorder->modules.images);
    generated_code_deinit(&recorder->generated);
    generated_code_init(&recorder->generated, stream);
    stacks_begin_stream(&recorder->stacks);
    accounts_begin_stream(&recorder->accounts, opening->origin == STREAM_FROM_NOW);
    preamble_log(stream,
                 (struct preamble){.start_at_ns = stream_time(stream, recorder->account.opened_ns),
                                   .executable = recorder->executable,
                                   .parent_pid = opening->parent_pid,
                                   .image_key = recorder->image_key,
                                   .repeats_settings = opening->repeats_settings});
    heap_begin_stream(&recorder->heap, recorder->account.opened_ns);
    locks_begin_stream(&recorder->locks, recorder->account.opened_ns);
    detection_begin_stream(&recorder->stacks.detection, recorder->executable,
                           opening->origin == STREAM_FROM_NOW);
    java_begin_stream(&recorder->stacks.walks.java);
}

bool recorder_has_stream(const struct recorder *recorder) { return recorder->account.is_open; }

bool recorder_has_content(const struct recorder *recorder) {
    return recorder->account.has_events || recorder->stream.sequence > 0 ||
           settings_time(recorder->stream.settings) == LOG_MODE_WALL;
}

static void log_children_time(struct recorder *recorder) {
    const struct stream_account *account = &recorder->account;
    uint64_t children_ns = children_cpu_ns(recorder->stream.target);
    uint64_t new_ns = children_ns - MIN(children_ns, account->children_base_ns);
    RECORD(&recorder->stream, LOG_RECORD_CHILDREN_TIME, stream_now(&recorder->stream),
           recorder->logged.process_ns, children_ns, account->counts_all_children ? new_ns : 0);
}

// In this stream, without the profiler's time and that of the threads that are left out.
static uint64_t program_cpu_ns(const struct recorder *recorder, struct cpu_times now) {
    struct cpu_times base = recorder->account.base;
    uint64_t own_ns = now.profiler_ns - base.profiler_ns;
    uint64_t all_ns = now.process_ns - MIN(base.process_ns, now.process_ns);
    uint64_t left_out_ns = own_ns + accounts_excluded_ns(&recorder->accounts);
    return all_ns - MIN(left_out_ns, all_ns);
}

static void log_process_time(struct recorder *recorder) {
    struct stream_account *account = &recorder->account;
    struct cpu_times now = recorder->logged = read_cpu_times(recorder);
    account->time_checked_ns = target_now_ns(recorder->stream.target);
    account->logged_program_ns = program_cpu_ns(recorder, now);
    RECORD(&recorder->stream, LOG_RECORD_PROCESS_TIME, stream_now(&recorder->stream),
           account->logged_program_ns, now.profiler_ns - account->base.profiler_ns, 0,
           account->startup_cpu_ns);
    log_children_time(recorder);
}

static void log_accounts(struct recorder *recorder, bool is_final) {
    uint64_t now_ns = target_now_ns(recorder->stream.target);
    bool should_check_files =
        is_final || now_ns - recorder->account.files_checked_ns >= FILE_CHECK_INTERVAL_NS;
    if (should_check_files)
        recorder->account.files_checked_ns = now_ns;
    heap_flush(&recorder->heap, is_final);
    images_save_names(&recorder->modules.images, should_check_files);
    if (is_final)
        pacing_conclude(&recorder->pacing, NULL);
    accounts_log(&recorder->accounts, is_final);
    log_process_time(recorder);
}

static void log_end(struct stream *stream, enum log_end reason, const char *notice) {
    if (notice)
        record_notice(stream, LOG_NOTICE_RECORDING_ENDED, notice);
    RECORD(stream, LOG_RECORD_END, stream_now(stream), reason);
}

void recorder_end_stream(struct recorder *recorder, enum log_end reason, const char *notice) {
    if (!recorder->account.is_open)
        return;
    moments_end_step(&recorder->heap.moments); // first, since it may name generated code
    watch_conclude(&recorder->locks);
    generated_code_finish(&recorder->generated);
    log_accounts(recorder, true);
    log_end(&recorder->stream, reason, notice);
    stream_flush(&recorder->stream);
}

size_t recorder_prepare_end(struct recorder *recorder, const char *notice, uint8_t *chunk,
                            size_t capacity) {
    if (!recorder->account.is_open)
        return 0;
    if (recorder_needs_flush(recorder)) {
        log_accounts(recorder, true); // the modules' files may be out of reach afterwards
        stream_flush(&recorder->stream);
    }
    log_process_time(recorder);
    log_end(&recorder->stream, LOG_END_STOPPED, notice);
    return stream_set_aside(&recorder->stream, chunk, capacity);
}

void recorder_close_stream(struct recorder *recorder) {
    recorder->account.is_open = false;
    heap_close_stream(&recorder->heap);
    locks_close_stream(&recorder->locks);
}

uint64_t recorder_logged_cpu_ns(const struct recorder *recorder) {
    return (recorder->account.is_open ? recorder->logged : read_cpu_times(recorder)).process_ns;
}

struct recorded_thread *recorder_add_thread(struct recorder *recorder, struct thread_facts *facts) {
    struct recorded_thread *thread = accounts_add(&recorder->accounts, facts);
    if (thread)
        locks_add_thread(&recorder->locks, &thread->locks, thread, facts, &thread->waits);
    return thread;
}

void recorder_remove_thread(struct recorder *recorder, struct recorded_thread *thread) {
    pacing_conclude(&recorder->pacing, thread->facts);
    if (thread->heap_owner)
        sites_end_owner(&recorder->heap.sites, thread->heap_owner, thread->facts,
                        recorder->heap.moments.is_logged ? accounts_id(&recorder->accounts, thread)
                                                         : 0);
    locks_remove_thread(&recorder->locks, &thread->locks);
    accounts_remove(&recorder->accounts, thread, recorder->account.is_open);
}

void recorder_begin_round(struct recorder *recorder) {
    modules_begin_round(&recorder->modules);
    stacks_begin_round(&recorder->stacks);
    pacing_begin_round(&recorder->pacing);
}

void recorder_end_round(struct recorder *recorder, bool is_drained) {
    if (recorder->account.is_open && is_drained) {
        accounts_look_for_waits(&recorder->accounts);
        watch_look_if_due(&recorder->locks);
    }
    heap_end_round(&recorder->heap);
    detection_end_round(&recorder->stacks.detection);
    if (modules_end_round(&recorder->modules, is_drained)) {
        stacks_forget_modules(&recorder->stacks);
        kept_stacks_forget_modules(&recorder->heap.sites.stacks);
    }
}

void recorder_expect_block(const struct recorder *recorder, uint64_t key) {
    address_table_prefetch(&recorder->heap.blocks, key);
}

bool recorder_has_heap_grown(const struct recorder *recorder) {
    const struct heap *heap = &recorder->heap;
    return heap->moments.total.bytes >=
           heap->flushed_bytes + heap->flushed_bytes / 8 + LEAST_HEAP_GROWTH_BYTES;
}

void recorder_forget_heap(struct recorder *recorder) { heap_forget_blocks(&recorder->heap); }

size_t recorder_last_walk(const struct recorder *recorder, const struct unwind_frame **frames) {
    *frames = recorder->stacks.walks.frames;
    return recorder->stacks.walks.last.count;
}

void recorder_add_child_end(struct recorder *recorder, const struct child_end *end) {
    struct stream_account *account = &recorder->account;
    if (!account->is_open || end->seen_ns < account->opened_ns)
        return;
    bool fits_in_stream = end->cpu_ns <= end->seen_ns - account->opened_ns;
    bool is_counted = account->counts_all_children || (account->shares_log && fits_in_stream);
    account->has_events = true;
    RECORD(&recorder->stream, LOG_RECORD_CHILD_END, stream_time(&recorder->stream, end->seen_ns),
           (uint64_t)end->pid, (uint64_t)end->status, end->cpu_ns,
           is_counted ? LOG_CHILD_COUNTED : 0);
}

void recorder_add_property(struct recorder *recorder, const char *key, const char *value) {
    if (recorder->account.is_open)
        preamble_log_property(&recorder->stream, key, value);
}

void recorder_add_notice(struct recorder *recorder, enum log_notice code, const char *text) {
    if (recorder->account.is_open)
        record_notice(&recorder->stream, code, text);
}

uint64_t recorder_round_due_ns(const struct recorder *recorder) {
    return recorder->account.is_open
               ? MIN(waits_due_ns(&recorder->waits), watch_due_ns(&recorder->locks))
               : UINT64_MAX;
}

uint64_t recorder_glance_due_ns(const struct recorder *recorder) {
    return recorder->account.is_open ? pacing_due_ns(&recorder->pacing) : UINT64_MAX;
}

void recorder_glance_if_due(struct recorder *recorder) {
    if (recorder->account.is_open)
        pacing_glance_if_due(&recorder->pacing);
}

bool recorder_needs_flush(const struct recorder *recorder) {
    return recorder->account.is_open &&
           (stream_has_records(&recorder->stream) || heap_has_news(&recorder->heap));
}

static bool finds_unlogged_time(struct recorder *recorder) {
    struct stream_account *account = &recorder->account;
    uint64_t now_ns = target_now_ns(recorder->stream.target);
    if (!account->is_open || settings_time(recorder->stream.settings) == LOG_MODE_NO_TIME ||
        now_ns < account->time_checked_ns + UNSAMPLED_INTERVAL_NS)
        return false;
    account->time_checked_ns = now_ns;
    return program_cpu_ns(recorder, read_cpu_times(recorder)) >=
           account->logged_program_ns + LEAST_UNSAMPLED_NS;
}

void recorder_flush(struct recorder *recorder) {
    if (!recorder_needs_flush(recorder) && !finds_unlogged_time(recorder))
        return;
    log_accounts(recorder, false);
    stream_flush(&recorder->stream);
}
