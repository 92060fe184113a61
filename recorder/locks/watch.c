#include "recorder/locks/watch.h"

#include <linux/futex.h>
#include <sys/param.h>

#include "common/hash.h"
#include "recorder/locks/holders.h"

#define LOOK_INTERVAL_NS (10 * MILLISECOND_NS)
#define LONE_LOOK_INTERVAL_NS (50 * MILLISECOND_NS)
#define LONGEST_LOOK_INTERVAL_NS SECOND_NS
#define HOLDER_CHECK_INTERVAL_NS (250 * MILLISECOND_NS)

// The log says this often that open waits go on, or less often when all are waits for work.
#define VOUCH_INTERVAL_NS (100 * MILLISECOND_NS)
#define IDLE_VOUCH_INTERVAL_NS SECOND_NS

// The recorder rests this many times as long as looks take, averaged over about so many.
enum { REST_PER_WORK = 100, AVERAGED_LOOKS = 8 };

// What a look goes by, and what it finds.
struct look {
    uint64_t now_ns, last_ns;
    bool is_last, checks_holders;
    bool has_open_wait, has_contention;
    size_t thread_count;
};

uint64_t watch_due_ns(const struct locks *locks) {
    return locks->opened_ns ? locks->due_ns : UINT64_MAX;
}

// Its start is 0 when the thread reports no wait, or has just changed it.
static struct seen_wait reported_wait(const struct lock_notes *notes, uintptr_t *caller) {
    const struct thread_locks *shown = atomic_load(&notes->facts->locks);
    if (!shown)
        return (struct seen_wait){0};
    const struct open_wait *wait = &shown->wait;
    struct seen_wait seen = {.start_ns = atomic_load(&wait->start_ns)};
    seen.sure_ns = seen.start_ns;
    seen.subject = (struct wait_subject){atomic_load(&wait->object), atomic_load(&wait->episode),
                                         atomic_load(&wait->kind), atomic_load(&wait->flags)};
    seen.mutex = atomic_load(&wait->mutex);
    *caller = atomic_load(&wait->caller);
    return atomic_load(&wait->start_ns) == seen.start_ns ? seen : (struct seen_wait){0};
}

// False unless the thread really is in that wait: a cancellation leaves it without a word.
static bool confirm(struct locks *locks, struct lock_notes *notes, struct seen_wait *wait,
                    uintptr_t caller) {
    enum sighting sighting =
        locks_sight(locks, notes, target_cpu_ns_of(locks->stream->target, notes->facts));
    bool is_blocked = sighting == SIGHTING_BLOCKED;
    if (is_blocked ? locks->room.call.number >= 0 && !is_futex_call(locks->room.call.number)
                   : sighting != SIGHTING_HIDDEN && wait->subject.kind != LOG_WAIT_SPIN_LOCK)
        return false;
    wait->stack = is_blocked
                      ? places_log_blocked(&locks->places, notes->facts, locks->room.capture, true)
                      : places_log_caller(&locks->places, caller);
    return reported_wait(notes, &caller).start_ns == wait->start_ns;
}

static bool is_asleep_on_futex(struct locks *locks, const struct lock_notes *notes) {
    return blocked_stack_peek(&locks->room, locks->stream->target, notes->facts,
                              notes->waits->kept_file - 1) &&
           is_futex_call(locks->room.call.number);
}

// libc's other waits have a deadline or a set of bits, or expect another value.
static bool is_asleep_on_lock(struct locks *locks, const struct lock_notes *notes) {
    const struct blocked_stack *room = &locks->room;
    return is_asleep_on_futex(locks, notes) &&
           ((int)room->call.arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
           (uint32_t)room->call.arguments[2] == FUTEX_CONTENDED && room->call.arguments[3] == 0;
}

static void look_for_libc_lock(struct locks *locks, struct lock_notes *notes,
                               const struct look *look) {
    uint64_t cpu_ns = target_cpu_ns_of(locks->stream->target, notes->facts);
    if (cpu_ns == notes->cpu_ns) {
        notes->seen.seen_ns = look->now_ns;
        return;
    }
    notes->cpu_ns = cpu_ns;
    locks_end_seen_wait(locks, notes, notes->seen.seen_ns);
    uintptr_t caller;
    if (!is_asleep_on_lock(locks, notes) || reported_wait(notes, &caller).start_ns)
        return;
    struct wait_subject subject = {locks->room.call.arguments[0], 0, LOG_WAIT_LIBC_LOCK,
                                   LOG_WAIT_SIGHTED};
    // A brief wait may be over before its stack is copied, and must count all the same.
    bool has_stack = locks_sight(locks, notes, cpu_ns) == SIGHTING_BLOCKED;
    notes->seen = (struct seen_wait){
        .start_ns = MAX(look->last_ns, notes->facts->start_ns),
        .sure_ns = look->now_ns,
        .seen_ns = look->now_ns,
        .subject = subject,
        .stack = has_stack
                     ? places_log_blocked(&locks->places, notes->facts, locks->room.capture, false)
                     : (struct logged_stack){.end = LOG_WALK_NO_REGISTERS}};
}

static bool is_long(const struct seen_wait *wait, const struct look *look) {
    return wait->start_ns && wait->sure_ns + long_wait_ns(&wait->subject) <= look->now_ns;
}

// A thread that has been woken must get its mutex back before its call returns. If that takes long,
// the open wait becomes one for the mutex.
static void look_for_retaking(struct locks *locks, struct lock_notes *notes,
                              const struct look *look) {
    struct seen_wait *seen = &notes->seen;
    const struct wait_subject mutex = {.object = seen->mutex, .kind = LOG_WAIT_MUTEX};
    if (seen->retaking_ns && seen->retaking_ns + long_wait_ns(&mutex) <= look->now_ns) {
        seen->subject = mutex;
        seen->is_due = true;
    } else if (!seen->retaking_ns && (seen->is_due || look->checks_holders)) {
        uint64_t cpu_ns = target_cpu_ns_of(locks->stream->target, notes->facts);
        if (cpu_ns != notes->cpu_ns && is_asleep_on_futex(locks, notes) &&
            locks->room.call.arguments[0] == seen->mutex)
            seen->retaking_ns = look->now_ns;
        notes->cpu_ns = cpu_ns;
    }
}

static void look_at(struct locks *locks, struct lock_notes *notes, struct look *look) {
    struct seen_wait *seen = &notes->seen;
    uintptr_t caller = 0;
    struct seen_wait wait = reported_wait(notes, &caller);
    bool is_sighted = seen->subject.flags & LOG_WAIT_SIGHTED;
    if (seen->start_ns && !is_sighted && seen->start_ns != wait.start_ns) {
        if (seen->seems_over)
            locks_end_seen_wait(locks, notes, seen->seen_ns);
        else
            seen->seems_over = true;
        return;
    }
    if (!wait.start_ns)
        look_for_libc_lock(locks, notes, look);
    else if (is_sighted)
        locks_end_seen_wait(locks, notes, MIN(seen->seen_ns, wait.start_ns));
    // The next stream will have only its own part of a wait.
    if (!seen->start_ns && (is_long(&wait, look) || (look->is_last && wait.start_ns)) &&
        wait.start_ns != notes->ended_start_ns && confirm(locks, notes, &wait, caller))
        *seen = wait;
    seen->seen_ns = look->now_ns;
    if (!is_long(seen, look))
        return;
    seen->is_due = !seen->is_logged;
    if (seen->subject.kind == LOG_WAIT_CONDITION)
        look_for_retaking(locks, notes, look);
    look->has_open_wait = true;
    look->has_contention |=
        seen->subject.kind < LOG_WAIT_FUTEX || (seen->subject.flags & LOG_WAIT_LIKE_A_LOCK);
}

static struct look look_at_all(struct locks *locks, bool is_last) {
    struct look look = {.now_ns = target_now_ns(locks->stream->target),
                        .last_ns = locks->looked_ns,
                        .is_last = is_last};
    look.checks_holders = look.now_ns >= locks->holders_due_ns;
    if (look.checks_holders)
        locks->holders_due_ns = look.now_ns + HOLDER_CHECK_INTERVAL_NS;
    locks->looked_ns = look.now_ns;
    FOR_EACH_LOCK_THREAD(notes, locks) {
        look.thread_count++;
        if (thread_is_admitted(notes->facts, locks->stream->settings))
            look_at(locks, notes, &look);
        else
            locks_end_seen_wait(locks, notes, notes->seen.seen_ns);
    }
    if (look.has_open_wait)
        holders_log_open_waits(locks, look.checks_holders);
    return look;
}

static void vouch(struct locks *locks, uint64_t now_ns) {
    locks->vouched_ns = now_ns;
    RECORD(locks->stream, LOG_RECORD_LOCKS, stream_time(locks->stream, now_ns));
}

void watch_look_if_due(struct locks *locks) {
    const struct target *target = locks->stream->target;
    if (!locks->opened_ns || target_now_ns(target) < locks->due_ns)
        return;
    uint64_t cpu_before_ns = target->working_cpu_ns(target->context);
    struct look look = look_at_all(locks, false);
    if (look.has_open_wait &&
        (stream_has_records(locks->stream) ? VOUCH_INTERVAL_NS / 2
         : look.has_contention             ? VOUCH_INTERVAL_NS
                               : IDLE_VOUCH_INTERVAL_NS) <= look.now_ns - locks->vouched_ns)
        vouch(locks, look.now_ns);
    uint64_t work_ns = target->working_cpu_ns(target->context) - cpu_before_ns;
    locks->look_cpu_ns = (locks->look_cpu_ns * (AVERAGED_LOOKS - 1) + work_ns) / AVERAGED_LOOKS;
    // One thread can only wait for another process, or for ever.
    uint64_t gap_ns = MAX(look.thread_count > 1 ? LOOK_INTERVAL_NS : LONE_LOOK_INTERVAL_NS,
                          MIN(locks->look_cpu_ns * REST_PER_WORK, LONGEST_LOOK_INTERVAL_NS));
    // At random, so that looks cannot fall in step with paced work.
    locks->due_ns = look.now_ns + gap_ns / 2 + hash_number(0, look.now_ns) % gap_ns;
}

void watch_conclude(struct locks *locks) {
    if (!locks->opened_ns)
        return;
    struct look look = look_at_all(locks, true);
    FOR_EACH_LOCK_THREAD(notes, locks)
        if (!notes->seen.is_logged || notes->seen.seems_over)
            locks_end_seen_wait(locks, notes, notes->seen.seen_ns);
    vouch(locks, look.now_ns);
}
