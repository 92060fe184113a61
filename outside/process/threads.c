#include "outside/process/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "outside/process/now.h"

static void drop(struct threads *threads, struct thread *thread) {
    LIST_REMOVE(thread, link);
    LIST_REMOVE(thread, bucket_link);
    threads->count--;
    for (size_t i = 0; i < THREAD_FILE_COUNT; i++)
        if (thread->files[i] >= 0)
            close(thread->files[i]);
    free(thread->stops.last_samples[0]);
    free(thread->stops.last_samples[1]);
    free(thread);
}

void threads_deinit(struct threads *threads) {
    for (struct thread *thread = LIST_FIRST(&threads->all), *next; thread; thread = next) {
        next = LIST_NEXT(thread, link);
        drop(threads, thread);
    }
}

struct thread *threads_find(const struct threads *threads, pid_t tid) {
    struct thread *thread = LIST_FIRST(&threads->buckets[(uint32_t)tid % THREAD_BUCKETS]);
    while (thread && thread->tid != tid)
        thread = LIST_NEXT(thread, bucket_link);
    return thread;
}

// Opening one costs more than reading it.
bool thread_read_file(const struct threads *threads, struct thread *thread, enum thread_file file,
                      char *text, size_t capacity) {
    static const char *const names[THREAD_FILE_COUNT] = {"schedstat", "sched", "io", "syscall"};
    int *descriptor = &thread->files[file];
    if (*descriptor < 0) {
        char name[48];
        snprintf(name, sizeof name, "task/%d/%s", (int)thread->tid, names[file]);
        *descriptor = openat(threads->space->folder->descriptor, name, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *descriptor < 0 ? 0 : pread(*descriptor, text, capacity - 1, 0);
    text[MAX(length, 0)] = '\0';
    if (*descriptor >= 0 && file != THREAD_SCHEDSTAT && threads->count > FEW_THREADS) {
        close(*descriptor);
        *descriptor = -1;
    }
    return length > 0;
}

// The kernel adds to the time only now and then. Counting a nanosecond for each turn on a CPU makes
// the clock move as soon as the thread does, which wall mode relies on.
bool thread_read_clock(const struct threads *threads, struct thread *thread) {
    char text[96], *at = text;
    uint64_t cpu_ns = 0;
    struct proc_status status;
    if (thread_read_file(threads, thread, THREAD_SCHEDSTAT, text, sizeof text)) {
        cpu_ns = strtoull(at, &at, 10);
        thread->queued_ns = strtoull(at, &at, 10);
        cpu_ns += thread->turns = strtoull(at, &at, 10);
    }
    if (cpu_ns == 0 &&
        !proc_status_of_thread(folder_paths(threads->space->folder), thread->tid, &status))
        return false;
    thread->cpu_ns = MAX(thread->cpu_ns, cpu_ns ? cpu_ns : ticks_to_ns(status.cpu_ticks) + 1);
    return true;
}

void thread_explain_gap(struct thread *thread, enum log_condition condition) {
    uint64_t gap_ns = thread_gap_ns(thread);
    if (condition != LOG_CONDITION_COUNT)
        thread_note(&thread->facts, condition, gap_ns);
    thread->explained_ns += gap_ns;
}

void thread_exclude_gap(struct thread *thread) {
    atomic_fetch_add(&thread->facts.excluded_ns, thread_gap_ns(thread));
    thread->explained_ns += thread_gap_ns(thread);
}

void thread_read_name(const struct threads *threads, struct thread_facts *facts) {
    union thread_name name;
    if (!proc_read(name.text, sizeof name.text, "%s/task/%d/comm", threads->space->folder->path,
                   (int)atomic_load(&facts->tid)))
        return;
    name.text[strcspn(name.text, "\n")] = '\0';
    thread_set_name(facts, &name);
}

static uintptr_t robust_list_of(pid_t tid) {
    uintptr_t head = 0;
    size_t bytes;
    return syscall(SYS_get_robust_list, tid, &head, &bytes) == 0 ? head : 0;
}

// glibc tells the kernel of a list that lies at a fixed place in the thread's own record.
static uintptr_t find_handle(pid_t tid) {
    uintptr_t head = robust_list_of(tid), own_head = robust_list_of(0);
    return head && own_head ? head - (own_head - (uintptr_t)pthread_self()) : 0;
}

void thread_locate(const struct threads *threads, struct thread *thread, uintptr_t stack_pointer) {
    struct thread_facts *facts = &thread->facts;
    if (facts->stack.top)
        return;
    if (!facts->runtime.handle)
        facts->runtime.handle = find_handle(thread->tid);
    if (stack_pointer)
        facts->stack = space_find_stack(threads->space, stack_pointer, facts->runtime.handle);
}

// 0 unless it is blocked.
static uintptr_t blocked_stack_pointer(const struct threads *threads, pid_t tid) {
    char text[256];
    proc_read(text, sizeof text, "%s/task/%d/syscall", threads->space->folder->path, (int)tid);
    struct proc_halt halt;
    proc_parse_halt(text, &halt);
    return halt.stack_pointer;
}

struct thread *threads_get(struct threads *threads, pid_t tid) {
    struct thread *thread = threads_find(threads, tid);
    if (thread ||
        !(thread = calloc(1, sizeof *thread + threads->ring_count * sizeof *thread->event_ids)))
        return thread;
    const struct folder *folder = threads->space->folder;
    memset(thread->files, -1, sizeof thread->files);
    thread->facts.tid = thread->tid = tid;
    thread->is_newcomer = threads->has_first_list;
    thread->facts.guessed_stack_bytes = FIRST_GUESS_BYTES;
    thread_read_clock(threads, thread);
    uint64_t base_ns = threads->counts_from_now ? thread->cpu_ns : 0;
    thread->facts.start_ns = monotonic_ns() - (thread->cpu_ns - base_ns); // at the latest
    thread->facts.cpu_base_ns = thread->facts.start_cpu_ns = base_ns;
    thread->explained_ns = base_ns;
    const struct thread *first = threads_find(threads, folder->pid);
    union thread_name inherited = first ? thread_name_of(&first->facts) : (union thread_name){""};
    thread_set_name(&thread->facts, &inherited); // in case it is gone
    thread_read_name(threads, &thread->facts);
    thread_locate(threads, thread, blocked_stack_pointer(threads, tid));
    LIST_INSERT_HEAD(&threads->all, thread, link);
    LIST_INSERT_HEAD(&threads->buckets[(uint32_t)tid % THREAD_BUCKETS], thread, bucket_link);
    threads->count++;
    thread->recorded = recorder_add_thread(threads->recorder, &thread->facts);
    if (thread->recorded)
        return thread;
    drop(threads, thread);
    return NULL;
}

static void mark_listed(void *threads, int tid) {
    struct thread *thread = threads_get(threads, tid);
    if (thread)
        thread->is_listed = true;
}

// A list can leave out a thread while others end, so the thread itself is asked too.
void threads_list(struct threads *threads) {
    folder_list(threads->space->folder, "task", mark_listed, threads);
    struct thread *thread;
    LIST_FOREACH(thread, &threads->all, link) {
        thread->has_ended = !thread->is_listed && !thread_read_clock(threads, thread);
        thread->is_listed = false;
    }
    threads->has_first_list = true;
}

void threads_remove_ended(struct threads *threads) {
    for (struct thread *thread = LIST_FIRST(&threads->all), *next; thread; thread = next) {
        next = LIST_NEXT(thread, link);
        if (!thread->has_ended)
            continue;
        thread_explain_gap(thread, threads->rest_condition);
        thread->facts.end_ns = monotonic_ns();
        atomic_store(&thread->facts.final_cpu_ns, thread_known_cpu_ns(thread));
        recorder_remove_thread(threads->recorder, thread->recorded);
        drop(threads, thread);
    }
}
