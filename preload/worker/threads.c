#include "worker/threads.h"

#include <string.h>
#include <sys/param.h>

#include "channel/clocks.h"
#include "worker/context.h"
#include "worker/log_writer.h"
#include "worker/perf_events.h"
#include "worker/samples.h"
#include "worker/waits.h"

// So that a thread which fills its ring as fast as it is drained cannot keep the others waiting.
enum { MOST_CAPTURES_PER_VISIT = 2048 };

static uint32_t last_thread_id;
static bool has_samples;

static void log_thread(struct slot *slot, const char name[THREAD_NAME_BYTES]) {
    struct slot_notes *notes = &slot->notes;
    if (notes->log_id && strncmp(notes->name, name, THREAD_NAME_BYTES) == 0)
        return;
    if (!notes->log_id)
        notes->log_id = ++last_thread_id;
    memcpy(notes->name, name, THREAD_NAME_BYTES);
    record_begin(LOG_RECORD_THREAD);
    record_number(notes->log_id);
    record_number((uint64_t)atomic_load(&slot->tid));
    record_number(since_run_start(slot->start_ns));
    record_bytes(name, strnlen(name, THREAD_NAME_BYTES));
    record_end();
}

static void log_noted_name(struct slot *slot) {
    uint64_t words[THREAD_NAME_BYTES / 8];
    for (size_t i = 0; i < THREAD_NAME_BYTES / 8; i++)
        words[i] = atomic_load_explicit(&slot->name[i], memory_order_relaxed);
    log_thread(slot, (const char *)words);
}

// A thread notes its own name only when it is sampled, and another may have renamed it since.
static void log_present_name(struct slot *slot) {
    char name[2 * THREAD_NAME_BYTES] = "";
    pid_t tid = atomic_load(&slot->tid);
    if (tid != atomic_load(&shared->request.asker) &&
        read_small_file(name, sizeof name, "/proc/self/task/%d/comm", (int)tid)) {
        name[strlen(name) - 1] = '\0';
        log_thread(slot, name);
    } else {
        log_noted_name(slot);
    }
}

static uint32_t log_id_of(struct slot *slot) {
    if (!slot->notes.log_id)
        log_noted_name(slot);
    return slot->notes.log_id;
}

static void log_time(struct slot *slot, uint64_t read_ns, uint64_t cpu_ns, bool has_ended) {
    if (cpu_ns >= slot->cpu_base_ns && cpu_ns > 0) {
        RECORD(LOG_RECORD_THREAD_TIME, log_id_of(slot), since_run_start(read_ns),
               cpu_ns - slot->cpu_base_ns, has_ended);
        slot->notes.logged_cpu_ns = cpu_ns;
    }
    slot->notes.has_new_samples = false;
}

static bool drain(struct slot *slot) {
    int count = 0;
    for (const struct capture *capture;
         count < MOST_CAPTURES_PER_VISIT && (capture = capture_peek(&slot->ring)) != NULL;
         count++) {
        struct logged_stack stack =
            samples_unwind(slot, capture, UINT32_MAX >> (32 - ARCH_REGISTER_COUNT));
        slot->notes.waits.running_stack = stack;
        samples_log(log_id_of(slot), capture->monotonic_ns, stack, capture->weight_ns,
                    capture->state, capture->clock);
        capture_pop(&slot->ring, &shared->pool);
    }
    uint32_t lost = atomic_load(&slot->lost_count) ? atomic_exchange(&slot->lost_count, 0) : 0;
    if (lost)
        RECORD(LOG_RECORD_LOST, log_id_of(slot), since_run_start(now_ns()), lost,
               atomic_exchange(&slot->lost_ns, 0));
    slot->notes.has_new_samples |= count > 0 || lost;
    has_samples |= count > 0 || lost;
    return count > 0 || lost;
}

static void bury(struct slot *slot) {
    clocks_stop(shared, slot);
    log_noted_name(slot);
    waits_settle(slot, slot->end_ns, slot->final_cpu_ns);
    log_time(slot, slot->end_ns, slot->final_cpu_ns, true);
    slot->notes = (struct slot_notes){0};
    atomic_fetch_sub(&shared->slots.ended_count, 1);
    slots_free(&shared->slots, slot);
}

bool threads_drain(void) {
    bool is_wall_mode = waits_begin_round(), has_worked = false;
    FOR_EACH_SLOT(slot, &shared->slots) {
        uint32_t state = atomic_load(&slot->state);
        if (state == SLOT_LIVE || state == SLOT_ENDED)
            has_worked |= drain(slot) || state == SLOT_ENDED;
        if (state == SLOT_ENDED && !capture_peek(&slot->ring))
            bury(slot);
        if (state == SLOT_LIVE && is_wall_mode && log_id_of(slot))
            waits_look(slot);
    }
    if (is_wall_mode)
        waits_end_round();
    return has_worked || (is_wall_mode && log_writer_has_records());
}

void threads_add_perf_events(void) {
    FOR_EACH_SLOT(slot, &shared->slots) {
        if (atomic_load(&slot->state) != SLOT_LIVE || !atomic_load(&slot->wants_perf))
            continue;
        uint32_t epoch = atomic_load(&slot->clock_epoch) + 1;
        if (slot->notes.perf_tried_epoch != epoch)
            perf_events_add(slot);
        slot->notes.perf_tried_epoch = epoch;
    }
}

void threads_log_times(bool is_final) {
    uint64_t read_ns = now_ns();
    FOR_EACH_SLOT(slot, &shared->slots) {
        if (atomic_load(&slot->state) != SLOT_LIVE || !(is_final || slot->notes.has_new_samples))
            continue;
        if (is_final)
            log_present_name(slot);
        else
            log_noted_name(slot);
        uint64_t cpu_ns = sys_clock_ns(sys_thread_clock(atomic_load(&slot->tid), CPU_EXACT));
        if (is_final)
            waits_settle(slot, read_ns, cpu_ns);
        log_time(slot, read_ns, cpu_ns, false);
    }
}

void threads_carry_over(void) {
    FOR_EACH_SLOT(slot, &shared->slots) {
        if (!slot->notes.log_id)
            continue;
        slot->notes.log_id = 0;
        slot->cpu_base_ns = MAX(slot->cpu_base_ns, slot->notes.logged_cpu_ns);
        waits_forget_stacks(slot);
    }
}

bool threads_are_live(void) {
    FOR_EACH_SLOT(slot, &shared->slots)
    if (atomic_load(&slot->state) == SLOT_LIVE)
        return true;
    return false;
}

bool threads_have_samples(void) { return has_samples || shared->settings.mode == LOG_MODE_WALL; }

void threads_begin_stream(void) {
    last_thread_id = 0;
    has_samples = false;
}
