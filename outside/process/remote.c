#include "outside/process/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "outside/process/network.h"
#include "outside/process/now.h"

enum { STATUS_BYTES = 8192 };

// After two unloads within this time, more are expected for as long.
#define CHURN_NS SECOND_NS

// Each flush reads the threads' clocks, and this allows for a late one.
#define MOST_CLOCK_AGE_NS (200 * MILLISECOND_NS)

static uint64_t now_of(void *remote) {
    (void)remote;
    return monotonic_ns();
}

// The clock goes by the id, so the folder has to vouch for it afterwards.
uint64_t remote_cpu_ns(struct remote *remote) {
    const struct folder *folder = remote->space.folder;
    uint64_t cpu_ns = remote->is_over ? 0 : read_process_clock_ns(folder->pid);
    struct proc_status status;
    if (!remote->is_over && proc_status_in(folder->path, &status)) {
        remote->cpu_ns = MAX(remote->cpu_ns, cpu_ns ? cpu_ns : ticks_to_ns(status.cpu_ticks));
        remote->children_ns = ticks_to_ns(status.children_cpu_ticks);
        remote->sampled_ns = 0;
        remote->clock_read_ns = monotonic_ns();
    }
    return remote->cpu_ns + remote->sampled_ns;
}

void remote_count_sample(struct remote *remote, struct thread *thread, uint64_t monotonic_ns,
                         uint64_t weight_ns) {
    thread->explained_ns += weight_ns;
    if (monotonic_ns > remote->clock_read_ns)
        remote->sampled_ns += MIN(weight_ns, monotonic_ns - remote->clock_read_ns);
}

void remote_trust_first_clock(struct remote *remote) {
    const struct thread *first = threads_find(&remote->threads, remote->process.pid);
    remote->trusted_first_cpu_ns = first ? thread_known_cpu_ns(first) : 0;
    remote->trusted_ns = monotonic_ns();
}

// The process's own clock still has whatever is taken off wrongly.
void remote_doubt_first_clock(struct remote *remote, bool has_seen_exec) {
    struct thread *first = threads_find(&remote->threads, remote->process.pid);
    uint64_t most_ns =
        remote->trusted_first_cpu_ns + (monotonic_ns() - remote->trusted_ns) + MOST_CLOCK_AGE_NS;
    if (first && remote->threads.count > 1 && (has_seen_exec || first->cpu_ns > most_ns))
        first->cpu_ns = first->explained_ns =
            MAX(remote->trusted_first_cpu_ns, first->facts.cpu_base_ns);
}

bool remote_admits(struct remote *remote, struct thread *thread) {
    if (remote->settings->has_thread_filter && !remote->is_over)
        thread_read_name(&remote->threads, &thread->facts);
    return thread_is_admitted(&thread->facts, remote->settings);
}

static uint64_t process_cpu_ns(void *remote) { return remote_cpu_ns(remote); }

// None of our time is on its clock.
static uint64_t profiler_cpu_ns(void *remote) {
    (void)remote;
    return 0;
}

static uint64_t working_cpu_ns(void *remote) {
    (void)remote;
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int open_socket_diagnostics(void *remote) {
    return network_open_diagnostics(((struct remote *)remote)->space.folder);
}

static uint64_t children_cpu_ns(void *remote) { return ((struct remote *)remote)->children_ns; }

static uint64_t thread_cpu_ns(void *context, pid_t tid) {
    struct remote *remote = context;
    struct thread *thread = threads_find(&remote->threads, tid);
    if (thread && !remote->is_over && thread_read_clock(&remote->threads, thread))
        return thread->cpu_ns;
    return thread && remote->is_over ? thread_known_cpu_ns(thread) : 0;
}

static void refresh_name(void *context, struct thread_facts *thread) {
    struct remote *remote = context;
    if (!remote->is_over)
        thread_read_name(&remote->threads, thread);
}

static bool has_waiting_captures(void *remote) {
    (void)remote;
    return true;
}

static void note_unload(void *context) {
    struct remote *remote = context;
    uint64_t now_ns = monotonic_ns();
    if (remote->unloaded_ns && now_ns - remote->unloaded_ns < CHURN_NS)
        remote->churn_end_ns = now_ns + CHURN_NS;
    remote->unloaded_ns = now_ns;
    space_expect_mappings(&remote->space);
}

// The numbers in a line of `status`, which a name cannot forge. Returns how many there are.
static size_t read_status_line(const struct folder *folder, const char *start, uint64_t *numbers,
                               size_t capacity) {
    char text[STATUS_BYTES];
    proc_read(text, sizeof text, "%s/status", folder->path);
    char *at = strstr(text, start);
    size_t count = 0;
    for (at = at ? at + strlen(start) : NULL; at && *at == '\t' && count < capacity;)
        numbers[count++] = strtoull(at, &at, 10);
    return count;
}

static bool has_user(void *remote, uid_t user) {
    uint64_t users[2]; // real and effective
    return read_status_line(((struct remote *)remote)->space.folder, "\nUid:", users, 2) == 2 &&
           (users[0] == user || users[1] == user);
}

static void show_goroutines(void *context, const struct goroutine_layout *layout) {
    struct remote *remote = context;
    remote->has_goroutines = true;
    remote->goroutines = *layout;
}

static void show_runtime(void *context, const struct runtime *runtime) {
    struct remote *remote = context;
    remote->has_runtime = runtime != NULL;
    if (runtime)
        remote->runtime = *runtime;
}

static void list_mappings(void *remote, proc_mapping_taker *take, void *context) {
    struct space *space = &((struct remote *)remote)->space;
    space_refresh(space);
    for (size_t i = 0; i < space->mappings.count; i++)
        if (!take(context, &space->mappings.items[i]))
            break;
    ((struct remote *)remote)->listed_ns = space->listed_ns;
}

static bool may_have_new_mappings(void *context) {
    const struct remote *remote = context;
    return space_is_stale(&remote->space) || remote->listed_ns != remote->space.listed_ns;
}

static int open_mapped_file(void *remote, uintptr_t address, bool *is_shared) {
    const struct space *space = &((struct remote *)remote)->space;
    const struct proc_mapping *mapping = space_mapping_at(space, address);
    int descriptor = mapping ? root_open_mapped(&space->root, space->folder, mapping) : -1;
    *is_shared = descriptor >= 0 && root_is_shared(mapping->path, descriptor);
    return descriptor;
}

static int examine_path(void *remote, const char *path, struct stat *file) {
    return root_examine(&((struct remote *)remote)->space.root, path, file);
}

static int open_path(void *remote, const char *path) {
    return root_open(&((struct remote *)remote)->space.root, path);
}

static pid_t inner_pid(void *remote) { return ((struct remote *)remote)->inner_pid; }

static const struct outside_view VIEW = {
    list_mappings, may_have_new_mappings, open_mapped_file, examine_path, open_path, inner_pid};

pid_t remote_inner_pid(const struct folder *folder) {
    enum { MOST_PID_NAMESPACES = 33 };
    uint64_t pids[MOST_PID_NAMESPACES];
    size_t count = read_status_line(folder, "\nNSpid:", pids, MOST_PID_NAMESPACES);
    return count > 0 ? (pid_t)pids[count - 1] : folder->pid;
}

static void describe_program(struct remote *remote) {
    const struct folder *folder = remote->space.folder;
    struct program_facts *program = &remote->program;
    proc_find_program(folder_paths(folder), program->executable);
    program->command_bytes = folder_read(folder, "cmdline", program->command, COMMAND_BYTES - 1);
    // A program that has set its title leaves padding.
    while (program->command_bytes > 0 && !program->command[program->command_bytes - 1])
        program->command_bytes--;
    program->command_bytes += program->command_bytes > 0;

    // The kernel's name is the one that it was started by, but may be cut or changed.
    char name[THREAD_NAME_BYTES + 1];
    proc_read(name, sizeof name, "%s/comm", folder->path);
    name[strcspn(name, "\n")] = '\0';
    const char *word = basename(program->command), *file = basename(program->executable);
    bool is_word = name[0] && strncmp(word, name, strlen(name)) == 0 && !strchr(word, ' ');
    snprintf(program->name, sizeof program->name, "%.*s", NAME_MAX,
             is_word                                                        ? word
             : strncmp(file, name, strlen(name)) == 0 && !strchr(file, ' ') ? file
                                                                            : name);

    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    program->tick_ns = (uint64_t)tick.tv_nsec;
    program->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    program->program_headers = remote->space.program_headers;
    program->vdso = remote->space.vdso;
    remote->inner_pid = remote_inner_pid(folder);
}

// An exec leaves one thread, whose clock goes on. It gets what the others do not explain.
static void add_threads(struct remote *remote, struct handover handover) {
    struct threads *threads = &remote->threads;
    threads->counts_from_now = handover.counts_from_now;
    struct thread *first = threads_get(threads, remote->process.pid), *thread;
    threads_list(threads);
    threads->counts_from_now = false;
    uint64_t cpu_ns = remote_cpu_ns(remote);
    uint64_t all_ns = 0, new_ns = cpu_ns - MIN(cpu_ns, handover.cpu_ns);
    LIST_FOREACH(thread, &threads->all, link)
        all_ns += thread->cpu_ns;
    if (!first || handover.counts_from_now || !handover.cpu_ns || all_ns <= new_ns)
        return;
    recorder_remove_thread(remote->recorder, first->recorded);
    uint64_t base_ns = MIN(all_ns - new_ns, first->cpu_ns);
    first->facts.cpu_base_ns = first->facts.start_cpu_ns = first->explained_ns = base_ns;
    first->facts.start_ns += base_ns;
    first->recorded = recorder_add_thread(remote->recorder, &first->facts);
    if (!first->recorded)
        abort(); // it has just freed as much
}

struct remote *remote_create(const struct folder *folder, const struct settings *settings,
                             struct sink sink, struct handover handover, size_t ring_count) {
    struct remote *remote = calloc(1, sizeof *remote);
    struct proc_status status;
    uint64_t opened_ns = monotonic_ns();
    if (!remote || !proc_status_in(folder->path, &status) || !space_init(&remote->space, folder)) {
        free(remote);
        return NULL;
    }
    remote->settings = settings;
    STAILQ_INIT(&remote->stop_samples);
    STAILQ_INIT(&remote->new_stop_samples);
    remote->opened_ns = opened_ns;
    remote->counts_from_now = handover.counts_from_now;
    describe_program(remote);
    remote->process.pid = folder->pid;
    remote->process.parent_pid = status.parent;
    remote->process.key = handover.key;
    remote->target = (struct target){
        .program = &remote->program,
        .process = &remote->process,
        .memory = {space_read, &remote->space},
        .proc = folder_paths(folder),
        .generations = &remote->generations,
        .known_modules = &remote->known_modules,
        .context = remote,
        .now_ns = now_of,
        .process_cpu_ns = process_cpu_ns,
        .profiler_cpu_ns = profiler_cpu_ns,
        .working_cpu_ns = working_cpu_ns,
        .thread_cpu_ns = thread_cpu_ns,
        .refresh_name = refresh_name,
        .has_waiting_captures = has_waiting_captures,
        .note_unload = note_unload,
        .has_user = has_user,
        .children_cpu_ns = children_cpu_ns,
        .open_socket_diagnostics = open_socket_diagnostics,
        .show_goroutines = show_goroutines,
        .show_runtime = show_runtime,
        .outside = &VIEW,
    };
    remote->recorder = recorder_create(&remote->target, sink, settings);
    if (!remote->recorder) {
        remote_destroy(remote);
        return NULL;
    }
    remote->threads = (struct threads){
        .space = &remote->space, .recorder = remote->recorder, .ring_count = ring_count};
    add_threads(remote, handover);
    remote->process.cpu_base_ns =
        handover.counts_from_now ? remote->cpu_ns : MIN(handover.cpu_ns, remote->cpu_ns);
    remote->process.children_base_ns =
        handover.counts_from_now ? remote->children_ns : handover.children_ns;
    remote->process.start_ns = opened_ns;
    const struct thread *thread;
    LIST_FOREACH(thread, &remote->threads.all, link)
        remote->process.start_ns = MIN(remote->process.start_ns, thread->facts.start_ns);
    return remote;
}

void remote_destroy(struct remote *remote) {
    if (remote->recorder)
        recorder_destroy(remote->recorder);
    threads_deinit(&remote->threads);
    space_deinit(&remote->space);
    free(remote->kernel_paths);
    free(remote);
}
