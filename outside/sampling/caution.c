#include "outside/sampling/caution.h"

#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "outside/process/now.h"
#include "outside/sampling/cut_calls.h"

enum {
    PAGE_BYTES = 4096,     // so much of a device is read in one piece
    PIPE_BYTES = 64 << 10, // more than this always has to wait for a reader
    LOOKS_BEFORE_STOP = 2,
    MOST_DOUBLINGS = 16,
    REST_PER_SURVEY = 400,
};

#define WARY_NS (2 * SECOND_NS)
#define WAKEFUL_NS (100 * MILLISECOND_NS)
#define SURVEY_GAP_NS (100 * MILLISECOND_NS)

enum activity { ACTIVITY_UNKNOWN, ACTIVITY_RUNNING, ACTIVITY_BLOCKED };

static enum activity read_activity(const struct remote *remote, struct thread *thread,
                                   struct proc_halt *halt) {
    char text[256];
    if (!thread_read_file(&remote->threads, thread, THREAD_SYSCALL, text, sizeof text))
        return ACTIVITY_UNKNOWN;
    return proc_parse_halt(text, halt) ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING;
}

// Those that the kernel does not start again after a signal that has no effect.
static bool is_fragile_wait(long number) {
#ifdef __x86_64__
    return number == SYS_epoll_wait || number == SYS_epoll_pwait || number == SYS_epoll_pwait2 ||
           number == SYS_rt_sigtimedwait || number == SYS_semop || number == SYS_semtimedop ||
           number == SYS_io_getevents || number == SYS_io_uring_enter;
#else
    return number >= 0;
#endif
}

static void note_device(void *context, int number) {
    struct remote *remote = context;
    remote->caution.has_endless_device |=
        cut_calls_is_endless_device(remote->space.folder->path, number);
}

static void survey_devices(struct remote *remote) {
    remote->caution.has_endless_device = false;
    folder_list(remote->space.folder, "fd", note_device, remote);
}

static void survey_waits(struct remote *remote) {
    struct thread *thread;
    struct proc_halt halt;
    LIST_FOREACH(thread, &remote->threads.all, link) {
        if (read_activity(remote, thread, &halt) != ACTIVITY_BLOCKED ||
            !is_fragile_wait(halt.call.number))
            continue;
        // Two are enough to know of one that is not the thread in question.
        struct fragile_wait *waits = remote->caution.fragile_waits;
        if (waits[0].tid != thread->tid)
            waits[1] = waits[0];
        waits[0] = (struct fragile_wait){thread->tid, monotonic_ns() + WARY_NS};
    }
}

static void survey_if_due(struct remote *remote, uint64_t *due_ns,
                          void (*survey)(struct remote *)) {
    if (monotonic_ns() < *due_ns)
        return;
    uint64_t start_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    survey(remote);
    uint64_t work_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    *due_ns = monotonic_ns() + MAX(SURVEY_GAP_NS, work_ns * REST_PER_SURVEY);
}

static bool awaits_unheeded_child(const struct remote *remote, const struct thread *thread) {
    const char *folder = remote->space.folder->path;
    return proc_read((char[8]){""}, 8, "%s/task/%d/children", folder, (int)thread->tid) &&
           !proc_status_has_signal(folder, "SigCgt", SIGCHLD, true);
}

// Ignored signals other than a child's end are too rare to give up a thread's only samples for.
// The languages' runtimes expect EINTR.
static bool may_disturb_others(struct remote *remote, const struct thread *thread, bool is_optional,
                               uint64_t now_ns) {
    if (remote->threads.count < 2 || remote->has_runtime || remote->has_goroutines ||
        !((is_optional && thread->tid == remote->process.pid) ||
          awaits_unheeded_child(remote, thread)))
        return false;
    survey_if_due(remote, &remote->caution.waits_due_ns, survey_waits);
    const struct fragile_wait *waits = remote->caution.fragile_waits;
    return now_ns < waits[waits[0].tid == thread->tid].until_ns;
}

// A mapping starts at the first of these in a program with AddressSanitizer, and at one of the
// others with LeakSanitizer alone.
static bool has_leak_checker(struct space *space) {
    static const uint64_t landmarks[] = {0x7fff7000, 0x500000000000, 0x600000000000};
    uint8_t byte;
    for (size_t i = 0; i < sizeof landmarks / sizeof *landmarks; i++)
        if (space_read(space, &byte, (uintptr_t)landmarks[i], 1) &&
            !space_read(space, &byte, (uintptr_t)landmarks[i] - 1, 1))
            return true;
    return false;
}

static void read_counts(struct remote *remote, struct thread *thread, uint64_t now_ns) {
    struct thread_caution *notes = &thread->caution, last = *notes;
    char text[256];
    if (!thread_read_file(&remote->threads, thread, THREAD_IO, text, sizeof text))
        return;
    notes->read_bytes = (uint64_t)proc_number_after(text, "rchar:", 10);
    notes->written_bytes = (uint64_t)proc_number_after(text, "wchar:", 10);
    notes->reads = (uint64_t)proc_number_after(text, "syscr:", 10);
    notes->writes = (uint64_t)proc_number_after(text, "syscw:", 10);
    if (notes->written_bytes - last.written_bytes > (notes->writes - last.writes) * PIPE_BYTES)
        notes->writer_until_ns = now_ns + WARY_NS;
    if (notes->read_bytes - last.read_bytes <= (notes->reads - last.reads) * PAGE_BYTES)
        return;
    survey_if_due(remote, &remote->caution.devices_due_ns, survey_devices);
    if (remote->caution.has_endless_device)
        notes->spared_until_ns = MAX(notes->spared_until_ns, now_ns + WARY_NS);
}

// A writer that has not slept for a while is not one that waits for room.
static bool has_slept(const struct remote *remote, struct thread *thread, uint64_t now_ns) {
    struct thread_caution *notes = &thread->caution;
    char folder[96];
    uint64_t last = notes->sleeps;
    snprintf(folder, sizeof folder, "%s/task/%d", remote->space.folder->path, (int)thread->tid);
    proc_status_number(folder, "voluntary_ctxt_switches", 10, &notes->sleeps);
    if (notes->sleeps != last || !notes->slept_ns)
        notes->slept_ns = now_ns;
    return now_ns - notes->slept_ns < WAKEFUL_NS;
}

enum verdict caution_judge(struct remote *remote, struct thread *thread, bool is_optional) {
    struct thread_caution *notes = &thread->caution;
    uint64_t now_ns = monotonic_ns();
    read_counts(remote, thread, now_ns);
    uint64_t looks = remote->caution.looks++;
    if ((looks & (looks - 1)) == 0) // since it makes those mappings at its start
        remote->caution.has_leak_checker |= has_leak_checker(&remote->space);
    notes->looks += notes->looks <= LOOKS_BEFORE_STOP;
    bool is_wary = now_ns < notes->spared_until_ns || remote->caution.has_leak_checker ||
                   (now_ns < notes->writer_until_ns && has_slept(remote, thread, now_ns)) ||
                   may_disturb_others(remote, thread, is_optional, now_ns);
    struct proc_halt halt;
    enum activity activity = read_activity(remote, thread, &halt);
    if (activity == ACTIVITY_BLOCKED) {
        if (cut_calls_may_be_partial(&halt.call))
            notes->writer_until_ns = now_ns + WARY_NS;
        return VERDICT_NOT_RUNNING;
    }
    // A new thread may be brief, so it is trusted as long as the others have earned that.
    bool is_known =
        notes->looks > LOOKS_BEFORE_STOP || (thread->is_newcomer && !remote->caution.has_cut_call);
    return is_wary || activity == ACTIVITY_UNKNOWN ? VERDICT_SPARE
           : is_known                              ? VERDICT_STOP
                                                   : VERDICT_NOT_RUNNING;
}

// The rest doubles, so that a call which is made again gets to its end however long it takes.
void caution_note_stop(struct remote *remote, struct thread *thread, bool has_cut_call) {
    struct thread_caution *notes = &thread->caution;
    notes->sleeps++;
    if (has_cut_call) {
        remote->caution.has_cut_call = true;
        notes->spared_until_ns = monotonic_ns() + (WARY_NS << notes->cuts);
        notes->cuts += notes->cuts < MOST_DOUBLINGS;
    }
}
