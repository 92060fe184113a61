#include "recorder/wall/waits.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/hash.h"

enum {
    // A still thread is looked at again after this fraction of the time that it has been still,
    // which bounds the error in where a wait ended. The longest gap is about 34 ms, or 268 ms
    // for all but the main thread in a crowd.
    STILL_TIME_PER_GAP = 32,
    LONGEST_GAP_NS = 1 << 25,
    LONGEST_CROWDED_GAP_NS = 1 << 28,
    CROWD_THREADS = 100,

    // The recorder rests this many times as long as a round took, up to a limit.
    REST_PER_WORK = 30,
    LONGEST_REST_NS = 1 << 26,

    // This many waiting threads are logged at every flush; more than that take turns.
    THREADS_PER_FLUSH = 16,
};

#define SHORTEST_LOGGED_WAIT_NS (80 * MILLISECOND_NS)

void waits_init(struct waits *waits, struct stream *stream, struct stacks *stacks) {
    *waits = (struct waits){.stream = stream, .stacks = stacks, .subjects.table = &stacks->table};
}

void waits_deinit(struct waits *waits) {
    blocked_stack_deinit(&waits->room);
    wait_subjects_deinit(&waits->subjects);
}

static bool is_on(const struct waits *waits) {
    return settings_time(waits->stream->settings) == LOG_MODE_WALL;
}

static uint64_t period_ns_of(const struct waits *waits) {
    return SECOND_NS / waits->stream->settings->hz;
}

static uint64_t own_cpu_ns(const struct waits *waits) {
    const struct target *target = waits->stream->target;
    return target->working_cpu_ns(target->context);
}

uint64_t waits_due_ns(const struct waits *waits) {
    return is_on(waits) ? waits->due_ns : UINT64_MAX;
}

bool waits_begin_round(struct waits *waits) {
    if (!is_on(waits))
        return false;
    uint64_t now_ns = waits->round_ns = target_now_ns(waits->stream->target);
    if (now_ns < waits->rested_ns) {
        waits->due_ns = waits->rested_ns; // there may be a new thread
        return false;
    }
    waits->round_cpu_ns = own_cpu_ns(waits);
    // At random, so that looks cannot fall in step with paced work.
    uint64_t period_ns = period_ns_of(waits);
    waits->moving_due_ns = now_ns + period_ns / 2 + hash_number(0, now_ns) % period_ns;
    waits->due_ns = now_ns + MAX(LONGEST_GAP_NS, period_ns);
    waits->last_thread_count = waits->thread_count;
    waits->thread_count = 0;
    return true;
}

void waits_end_round(struct waits *waits) {
    uint64_t work_ns =
        wait_subjects_even_out(&waits->subjects, own_cpu_ns(waits) - waits->round_cpu_ns);
    waits->rested_ns =
        target_now_ns(waits->stream->target) + MIN(work_ns * REST_PER_WORK, LONGEST_REST_NS);
    waits->due_ns = MAX(waits->due_ns, waits->rested_ns);
}

static uint64_t take_from(uint64_t *account, uint64_t wanted_ns) {
    uint64_t taken_ns = MIN(*account, wanted_ns);
    *account -= taken_ns;
    return taken_ns;
}

static void log_time(struct waits *waits, struct wait_notes *notes, struct logged_stack stack,
                     uint64_t weight_ns, enum log_state state) {
    if (weight_ns > 0)
        record_sample(waits->stream, notes->log_id, notes->looked_ns, stack, weight_ns, state,
                      LOG_CLOCK_WALL);
}

static void log_waiting(struct waits *waits, struct wait_notes *notes) {
    log_time(waits, notes, notes->stack, take_from(&notes->unlogged_ns, UINT64_MAX),
             LOG_STATE_WAITING);
}

static void log_runnable(struct waits *waits, struct wait_notes *notes) {
    struct logged_stack stack = notes->running_stack.id ? notes->running_stack : notes->stack;
    if (!notes->running_stack.id && notes->subject.fingerprint)
        stack.id = notes->subject.bare_stack;
    stack.heartbeat_ns = atomic_load(&notes->thread->heartbeat_ns);
    stack.kernel_work = KERNEL_WORK_UNKNOWN;
    log_time(waits, notes, stack, take_from(&notes->runnable_ns, UINT64_MAX), LOG_STATE_RUNNABLE);
}

void waits_begin_account(struct wait_notes *notes, struct thread_facts *thread, uint64_t at_ns,
                         uint64_t cpu_ns) {
    *notes = (struct wait_notes){
        .thread = thread, .looked_ns = at_ns, .cpu_ns = cpu_ns, .kept_file = notes->kept_file};
    waits_forget_stacks(notes);
}

void waits_keep_access(struct waits *waits, struct wait_notes *notes) {
    if (!(waits->stream->settings->modes & (MODE_WALL | MODE_LOCKS)) || notes->kept_file)
        return;
    // Descriptors are numbered from the lowest, so this leaves half of them for other files.
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_NOFILE, &limit);
    notes->kept_file = blocked_stack_open(waits->stream->target, notes->thread) + 1;
    if ((rlim_t)notes->kept_file > limit.rlim_cur / 2)
        waits_drop_access(notes);
}

void waits_drop_access(struct wait_notes *notes) {
    if (notes->kept_file)
        close(notes->kept_file - 1);
    notes->kept_file = 0;
}

// Moves the account up to this moment, and returns how long the thread was off the CPU.
static uint64_t advance(struct wait_notes *notes, uint64_t at_ns, uint64_t cpu_ns) {
    // The two clocks are not read at one instant. What one look counts too much, the next repays.
    uint64_t elapsed_ns = at_ns - MIN(at_ns, notes->looked_ns);
    notes->overcounted_ns += cpu_ns - MIN(cpu_ns, notes->cpu_ns);
    notes->looked_ns += elapsed_ns;
    notes->cpu_ns = cpu_ns;
    return elapsed_ns - take_from(&notes->overcounted_ns, elapsed_ns);
}

// The kernel adds a spell in the run queue only once the thread runs, so it may reach back into
// time that has been taken for waiting. `was_seen_running` is all there is without that count.
static void separate_runnable(struct waits *waits, struct wait_notes *notes, uint64_t off_ns,
                              bool was_seen_running) {
    char text[128], *at = text;
    uint64_t queued_ns = 0, turns = 0, runnable_ns = was_seen_running ? off_ns : 0;
    if (proc_read(text, sizeof text, "%s/task/%d/schedstat", waits->stream->target->proc.process,
                  (int)atomic_load(&notes->thread->tid))) {
        strtoull(at, &at, 10);
        queued_ns = strtoull(at, &at, 10);
        turns = strtoull(at, &at, 10);
    }
    // A thread that kept its CPU throughout lost that time to a hypervisor or to interrupts.
    if (turns > 0 && !(turns == notes->turns && was_seen_running))
        runnable_ns =
            MIN(queued_ns - MIN(queued_ns, notes->queued_ns), notes->turns ? UINT64_MAX : off_ns);
    notes->queued_ns = queued_ns;
    notes->turns = turns;
    uint64_t taken_ns = take_from(&notes->unplaced_ns, runnable_ns);
    notes->runnable_ns += taken_ns + take_from(&notes->unlogged_ns, runnable_ns - taken_ns);
}

static void place_waiting(struct waits *waits, struct wait_notes *notes,
                          struct logged_stack stack) {
    if (notes->has_been_blocked)
        notes->unlogged_ns += take_from(&notes->unplaced_ns, notes->unplaced_ns / 2);
    if (stack.id != notes->stack.id || stack.end != notes->stack.end ||
        stack.kernel_work != notes->stack.kernel_work ||
        stack.heartbeat_ns != notes->stack.heartbeat_ns)
        log_waiting(waits, notes);
    notes->stack = stack;
    notes->has_been_blocked = true;
    notes->unlogged_ns += take_from(&notes->unplaced_ns, UINT64_MAX);
}

static struct logged_stack stack_seen(struct waits *waits, struct wait_notes *notes,
                                      enum sighting sighting) {
    notes->subject = (struct subject_notes){0};
    if (sighting != SIGHTING_BLOCKED)
        return (struct logged_stack){.end = LOG_WALK_NO_REGISTERS,
                                     .heartbeat_ns = atomic_load(&notes->thread->heartbeat_ns)};
    struct logged_stack stack =
        stacks_log(waits->stacks, notes->thread, waits->room.capture, 0, OWN_FRAMES_KEPT);
    stack.kernel_work = waits->room.kernel_work;
    stack.id = wait_subjects_add(&waits->subjects, &notes->subject, &waits->room, stack.id);
    return stack;
}

static void look_closely(struct waits *waits, struct wait_notes *notes, uint64_t off_ns) {
    bool was_blocked = notes->still_since_ns != 0;
    notes->runtime_changes = waits->stacks->detection.changes;
    enum sighting sighting =
        blocked_stack_take(&waits->room, &waits->stacks->walks, &waits->stacks->detection,
                           notes->thread, notes->kept_file - 1, notes->cpu_ns);
    if (sighting == SIGHTING_BLOCKED &&
        !wait_subjects_identify(&waits->subjects, &waits->room, notes->thread, notes->cpu_ns))
        sighting = SIGHTING_RUNNING;
    notes->still_since_ns = 0;
    if (sighting == SIGHTING_GONE)
        return;
    notes->unplaced_ns += off_ns;
    separate_runnable(waits, notes, off_ns, sighting == SIGHTING_RUNNING && !was_blocked);
    if (sighting != SIGHTING_RUNNING) {
        place_waiting(waits, notes, stack_seen(waits, notes, sighting));
        notes->still_since_ns = notes->looked_ns;
    } else if (was_blocked) { // the end of the wait that was seen, and the start of no other
        notes->unlogged_ns += take_from(&notes->unplaced_ns, UINT64_MAX);
    }
    if (notes->running_stack.id && notes->runnable_ns >= period_ns_of(waits))
        log_runnable(waits, notes);
}

static bool is_main(const struct waits *waits, const struct wait_notes *notes) {
    return atomic_load(&notes->thread->tid) == waits->stream->target->process->pid;
}

static void log_if_due(struct waits *waits, struct wait_notes *notes, uint64_t still_ns) {
    uint64_t turn_ns = SHORTEST_LOGGED_WAIT_NS *
                       (is_main(waits, notes) ? 1 : waits->last_thread_count / THREADS_PER_FLUSH);
    if (notes->unlogged_ns >= MAX(SHORTEST_LOGGED_WAIT_NS, MIN(turn_ns, still_ns / 2)) ||
        notes->stack.heartbeat_ns != atomic_load(&notes->thread->heartbeat_ns) ||
        (still_ns == 0 && notes->looked_ns - notes->last_blocked_ns >= SHORTEST_LOGGED_WAIT_NS))
        log_waiting(waits, notes);
}

// Gaps are powers of two on a common grid, so that all still threads share one wake-up.
static uint64_t next_look_ns(const struct waits *waits, const struct wait_notes *notes,
                             uint64_t still_ns) {
    bool is_in_crowd = waits->last_thread_count > CROWD_THREADS && !is_main(waits, notes);
    uint64_t gap_ns = is_in_crowd ? MIN(still_ns / (STILL_TIME_PER_GAP / 4), LONGEST_CROWDED_GAP_NS)
                                  : MIN(still_ns / STILL_TIME_PER_GAP, LONGEST_GAP_NS);
    if (gap_ns <= period_ns_of(waits))
        return waits->moving_due_ns;
    gap_ns = UINT64_C(1) << (63 - __builtin_clzll(gap_ns));
    return (waits->round_ns | (gap_ns - 1)) + 1;
}

void waits_look(struct waits *waits, struct wait_notes *notes, uint32_t log_id) {
    const struct target *target = waits->stream->target;
    notes->log_id = log_id;
    waits->thread_count++;
    uint64_t cpu_ns =
        notes->next_look_ns > waits->round_ns ? 0 : target_cpu_ns_of(target, notes->thread);
    if (cpu_ns > 0) {
        bool is_still = notes->still_since_ns && cpu_ns == notes->cpu_ns &&
                        notes->runtime_changes == waits->stacks->detection.changes;
        uint64_t off_ns =
            advance(notes, is_still ? waits->round_ns : target_now_ns(target), cpu_ns);
        if (is_still)
            notes->unlogged_ns += off_ns;
        else
            look_closely(waits, notes, off_ns);
        if (notes->still_since_ns)
            notes->last_blocked_ns = notes->looked_ns;
        uint64_t still_ns = notes->still_since_ns ? notes->looked_ns - notes->still_since_ns : 0;
        if (is_still)
            notes->stack.id = wait_subjects_renew(&waits->subjects, &notes->subject, notes->thread,
                                                  cpu_ns, still_ns, notes->stack.id);
        log_if_due(waits, notes, still_ns);
        notes->next_look_ns = next_look_ns(waits, notes, still_ns);
    }
    if (notes->next_look_ns > waits->round_ns)
        waits->due_ns = MIN(waits->due_ns, notes->next_look_ns);
}

void waits_settle(struct waits *waits, struct wait_notes *notes, uint32_t log_id, uint64_t end_ns,
                  uint64_t cpu_ns) {
    if (!is_on(waits) || cpu_ns == 0)
        return;
    notes->log_id = log_id;
    bool is_still = notes->still_since_ns && cpu_ns == notes->cpu_ns;
    uint64_t off_ns = advance(notes, end_ns, cpu_ns);
    notes->unplaced_ns += off_ns;
    if (!is_still)
        separate_runnable(waits, notes, off_ns, !notes->still_since_ns);
    // A thread that was never seen blocked was most likely waiting for a CPU.
    *(notes->has_been_blocked ? &notes->unlogged_ns : &notes->runnable_ns) +=
        take_from(&notes->unplaced_ns, UINT64_MAX);
    log_waiting(waits, notes);
    log_runnable(waits, notes);
}

void waits_forget_stacks(struct wait_notes *notes) {
    notes->stack = notes->running_stack = (struct logged_stack){.end = LOG_WALK_NO_REGISTERS};
    notes->still_since_ns = notes->next_look_ns = 0;
    notes->subject = (struct subject_notes){0};
    notes->has_been_blocked = false;
}
