#include "process/run.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel/identity.h"
#include "common/environment.h"
#include "common/settings/launch.h"
#include "common/settings/reading.h"
#include "common/settings/values.h"
#include "process/own_channel.h"
#include "sampler/memory_locks.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "

enum { ENTRY_BYTES = sizeof RUN_VARIABLE "=r00:" + (size_t)FIELD_COUNT * 17 + PATH_MAX };

// The set of calls to avoid has this many bits in its letter, and the rest in a field.
enum { LETTER_BITS = 6, LETTER_MASK = (1 << LETTER_BITS) - 1 };
_Static_assert(AVOID_ALL >> LETTER_BITS < 16, "an entry that is in use must keep its length");

static uint64_t fields[FIELD_COUNT];
static bool has_uncounted_filters;
static char child_entry[ENTRY_BYTES], next_image_entry[ENTRY_BYTES];
static char *const standing_letter = child_entry + sizeof RUN_VARIABLE;
static const char *library_name;

// prof_start may change the channel's, but a new program takes all from its environment.
static char published_pattern[PATH_MAX];

static const char hex_digits[] = "0123456789abcdef";

// Reads numbers that each end in a colon. Returns what follows them, or NULL.
static const char *parse_numbers(const char *text, uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++, text++)
        for (values[i] = 0; *text != ':'; text++) {
            const char *digit = *text ? strchr(hex_digits, *text) : NULL;
            if (!digit)
                return NULL;
            values[i] = values[i] << 4 | (uint64_t)(digit - hex_digits);
        }
    return text;
}

// Returns the path, or NULL when the text is not ours.
static const char *parse(const char *text, uint64_t values[FIELD_COUNT]) {
    if (!text || !text[0] || !text[1] || !text[2] || text[3] != ':')
        return NULL;
    text = parse_numbers(text + 4, values, FIELD_COUNT);
    return text && strlen(text) < PATH_MAX ? text : NULL;
}

// A count that is too low only keeps perf events off.
static char known_filters_letter(void) {
    return (char)('0' + MIN(atomic_load(&host.known_filters), (uint32_t)('Z' - '0')));
}

// What follows the standing. Other threads may read the entry while this brings it up to date.
static void format_facts(char *at, const uint64_t values[FIELD_COUNT]) {
    *at++ = (char)('0' + (atomic_load(&host.avoided_calls) & LETTER_MASK));
    *at++ = known_filters_letter();
    *at++ = ':';
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        uint64_t value = i == FIELD_MORE_AVOIDED_CALLS
                             ? atomic_load(&host.avoided_calls) >> LETTER_BITS
                             : values[i];
        for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
            *at++ = hex_digits[value >> shift & 15];
        *at++ = ':';
    }
    stpcpy(at, published_pattern);
}

static void format(char *entry, char standing, const uint64_t values[FIELD_COUNT]) {
    char *at = stpcpy(entry, RUN_VARIABLE "=");
    *at++ = standing;
    format_facts(at, values);
}

// 0 when PROFILE_OUT is unset, which keeps a descendant in its run.
static uint64_t out_fingerprint(void) {
    const char *value = environment_find(environ, "PROFILE_OUT");
    struct text out = value ? text_trimmed(value, strlen(value)) : (struct text){"", 0};
    return out.length ? hash_bytes(0, out.start, out.length) | 1 : 0;
}

static bool is_same_out(const uint64_t values[FIELD_COUNT]) {
    uint64_t own = out_fingerprint();
    return own == 0 || own == values[FIELD_OUT_FINGERPRINT];
}

bool run_forbids_recording(void) {
    const char *text = environment_find(environ, RUN_VARIABLE);
    uint64_t values[FIELD_COUNT];
    return parse(text, values) &&
           (text[0] == RUN_SEALED || (text[0] == RUN_FAILED && is_same_out(values)));
}

// An environment can be copied to a stranger, who may be under as many filters of other kinds. And
// a filter has other rules for 32-bit programs.
static bool speaks_of_our_filters(const uint64_t values[FIELD_COUNT], pid_t pid, pid_t parent) {
    return values[FIELD_WORD_BYTES] == sizeof(void *) &&
           (values[FIELD_PID] == (uint64_t)pid || values[FIELD_PUBLISHER_PID] == (uint64_t)parent);
}

bool run_has_met_filters(void) {
    const char *text = environment_find(environ, RUN_VARIABLE);
    uint64_t values[FIELD_COUNT];
    return parse(text, values) && (text[2] != '0' || values[FIELD_HAS_UNCOUNTED_FILTERS]) &&
           speaks_of_our_filters(values, sys_process_id(), (pid_t)SYS(getppid));
}

static void adopt_launch(void) {
    struct run *run = &recording.run;
    const char *text = environment_find(environ, LAUNCH_VARIABLE);
    uint64_t values[LAUNCH_FIELD_COUNT], board_id;
    text = text ? parse_numbers(text, values, LAUNCH_FIELD_COUNT) : NULL;
    if (!text || !values[LAUNCH_RUN_ID])
        return;
    if (parse_numbers(text, &board_id, 1))
        recording.board_id = (int)(uint32_t)board_id;
    run->id = values[LAUNCH_RUN_ID];
    run->start_unix_ns = values[LAUNCH_START_UNIX_NS];
    run->start_monotonic_ns = values[LAUNCH_START_MONOTONIC_NS];
}

static void avoid(unsigned calls) {
    if (calls & AVOID_LOCKS)
        memory_locks_give_up();
    if (calls & AVOID_READS)
        atomic_store(&sampling.must_not_read_self, true);
    if (calls & AVOID_WRITES)
        atomic_store(&sampling.must_not_write_self, true);
    atomic_fetch_or(&host.avoided_calls, calls);
}

void run_join_or_begin(void) {
    struct process_facts *process = &host.process;
    struct role *role = &recording.role;
    const char *text = environment_find(environ, RUN_VARIABLE), *path = parse(text, fields);
    if (path)
        avoid((((unsigned)(text[1] - '0') & LETTER_MASK) |
               (unsigned)fields[FIELD_MORE_AVOIDED_CALLS] << LETTER_BITS) &
              AVOID_ALL);
    bool follows_exec = path && fields[FIELD_PID] == (uint64_t)process->pid;
    if (path && speaks_of_our_filters(fields, process->pid, process->parent_pid))
        atomic_fetch_add(&host.known_filters, (uint32_t)(text[2] - '0'));
    process->key = follows_exec ? fields[FIELD_PROCESS_KEY] : random_id();
    process->cpu_base_ns = follows_exec ? fields[FIELD_LOGGED_CPU_NS] : 0;
    process->unlogged_cpu_ns = follows_exec ? fields[FIELD_UNLOGGED_CPU_NS] : 0;
    atomic_fetch_add(&host.setup_cpu_ns, follows_exec ? fields[FIELD_UNLOGGED_SETUP_NS] : 0);
    role->begins_run = !path || !is_same_out(fields);
    role->is_first_of_run = role->begins_run || (follows_exec && fields[FIELD_IS_FIRST_OF_RUN]);
    recording.board_id = role->begins_run ? -1 : (int)(uint32_t)fields[FIELD_BOARD_ID];

    if (role->begins_run) {
        recording.run.id = random_id();
        recording.run.start_unix_ns = sys_clock_ns(CLOCK_REALTIME);
        recording.run.start_monotonic_ns = process->start_ns;
        if (!path)
            adopt_launch();
        fields[FIELD_OUT_FINGERPRINT] = out_fingerprint();
    } else {
        recording.run.id = fields[FIELD_RUN_ID];
        recording.run.start_unix_ns = fields[FIELD_START_UNIX_NS];
        recording.run.start_monotonic_ns = fields[FIELD_START_MONOTONIC_NS];
        recording.starts_late = fields[FIELD_STARTS_LATE];
        recording.has_plain_log = fields[FIELD_HAS_PLAIN_LOG];
        stpcpy(recording.path_pattern, path);
    }
    uint64_t inherited_settings = fields[FIELD_SETTINGS_FINGERPRINT];
    fields[FIELD_SETTINGS_FINGERPRINT] = settings_fingerprint(environ);
    role->has_new_settings = !path || fields[FIELD_SETTINGS_FINGERPRINT] != inherited_settings;
    if (role->has_new_settings)
        fields[FIELD_SCHEDULE_ORIGIN_NS] =
            path ? process->start_ns : recording.run.start_monotonic_ns;
    recording.schedule_origin_ns = fields[FIELD_SCHEDULE_ORIGIN_NS];
}

// Our item in a list of preloads. Its start is NULL when there is none.
static struct text find_own_preload(const char *list) {
    size_t name_length = strlen(library_name);
    while (list && *list) {
        size_t length = strcspn(list, PRELOAD_SEPARATORS);
        if (length >= name_length &&
            memcmp(list + length - name_length, library_name, name_length) == 0)
            return (struct text){list, length};
        list += length + (list[length] != '\0');
    }
    return (struct text){NULL, 0};
}

static char *absolute_preload_entry(const char *library_path) {
    const char *list = environment_find(environ, PRELOAD_VARIABLE);
    struct text own = find_own_preload(list);
    bool is_relative = own.start && !strchr("/$", *own.start) && memchr(own.start, '/', own.length);
    if (!is_relative || strpbrk(library_path, PRELOAD_SEPARATORS))
        return NULL;
    char *entry = sys_map(sizeof PRELOAD_VARIABLE "=" + strlen(list) + strlen(library_path));
    if (!entry)
        return NULL;
    char *at = mempcpy(stpcpy(entry, PRELOAD_VARIABLE "="), list, (size_t)(own.start - list));
    stpcpy(stpcpy(at, library_path), own.start + own.length);
    return entry;
}

// Programs that set their title take the last entry for the end of the kernel's strings.
static void keep_kernel_entry_last(char **entries, const char *own_preload_entry) {
    size_t last = environment_room(entries) - 3, kernels = last;
    while (kernels > 0 &&
           (entries[kernels] == child_entry || entries[kernels] == own_preload_entry))
        kernels--;
    char *entry = entries[kernels];
    entries[kernels] = entries[last];
    entries[last] = entry;
}

// The bytes of the auxiliary vector, which some programs find by walking past their environment.
static size_t auxiliary_bytes(const uintptr_t *vector) {
    size_t words = 0;
    while (vector[words] != AT_NULL)
        words += 2;
    return (words + 2) * sizeof *vector;
}

static void compose_entries(char *preload_entry, char **room) {
    environment_with(environ, child_entry, room);
    if (preload_entry)
        environment_with(room, preload_entry, room);
    keep_kernel_entry_last(room, preload_entry);
}

// Where no entry is added, the array stays the kernel's, which some runtimes read directly.
static void put_entries(char *preload_entry, char **initial_environment) {
    size_t count = environment_room(environ) - 2;
    if (environment_find(environ, RUN_VARIABLE)) {
        char *entries[count + 3];
        compose_entries(preload_entry, entries);
        memcpy(environ, entries, count * sizeof *entries);
        return;
    }
    const uintptr_t *vector =
        environ && environ == initial_environment ? (uintptr_t *)&environ[count + 1] : NULL;
    size_t vector_bytes = vector ? auxiliary_bytes(vector) : 0;
    char **room = sys_map_plainly((count + 3) * sizeof *environ + vector_bytes);
    if (!room)
        return;
    compose_entries(preload_entry, room);
    if (vector)
        memcpy(&room[count + 2], vector, vector_bytes);
    environ = room;
}

void run_publish(const char *library_path, char **initial_environment) {
    const char *slash = strrchr(library_path, '/');
    library_name = slash ? slash + 1 : library_path;
    stpcpy(published_pattern, recording.path_pattern);
    fields[FIELD_STARTS_LATE] = recording.starts_late;
    fields[FIELD_HAS_PLAIN_LOG] = recording.has_plain_log;
    fields[FIELD_HAS_UNCOUNTED_FILTERS] |= has_uncounted_filters;
    fields[FIELD_BOARD_ID] = (uint32_t)recording.board_id;
    fields[FIELD_PUBLISHER_PID] = (uint64_t)host.process.pid;
    fields[FIELD_WORD_BYTES] = sizeof(void *);
    fields[FIELD_RUN_ID] = recording.run.id;
    fields[FIELD_START_UNIX_NS] = recording.run.start_unix_ns;
    fields[FIELD_START_MONOTONIC_NS] = recording.run.start_monotonic_ns;
    memset(&fields[FIELD_PID], 0, (FIELD_COUNT - FIELD_PID) * sizeof *fields);
    format(child_entry, RUN_RECORDING, fields);
    put_entries(absolute_preload_entry(library_path), initial_environment);
}

void run_publish_absence(void) {
    stpcpy(child_entry, RUN_VARIABLE "=");
    put_entries(NULL, NULL);
}

void run_publish_seal(void) {
    format(child_entry, RUN_SEALED, fields);
    put_entries(NULL, NULL);
}

void run_after_fork(void) {
    if (!atomic_load(&host.known_filters))
        return;
    fields[FIELD_PUBLISHER_PID] = (uint64_t)host.process.pid;
    format_facts(standing_letter + 1, fields);
}

void run_set_standing(enum run_standing standing) {
    if (*standing_letter != RUN_SEALED)
        *standing_letter = (char)standing;
}

void run_avoid_calls(unsigned calls) {
    avoid(calls);
    if (library_name) // it has been published
        format_facts(standing_letter + 1, fields);
}

void run_know_filters(uint32_t count) { atomic_store(&host.known_filters, count); }
void run_note_uncounted_filters(void) { has_uncounted_filters = true; }

void run_count_filter(void) {
    atomic_fetch_add(&host.known_filters, 1);
    standing_letter[2] = known_filters_letter();
}

static bool preloads_us(char *const *environment) {
    return library_name && find_own_preload(environment_find(environment, PRELOAD_VARIABLE)).start;
}

char *run_entry_for_child(char *const *environment) {
    if (!preloads_us(environment))
        return NULL;
    const char *present = environment_find(environment, RUN_VARIABLE);
    return present && strcmp(present, standing_letter) == 0 ? NULL : child_entry;
}

char *run_entry_for_next_image(char *const *environment) {
    if (!preloads_us(environment))
        return NULL;
    uint64_t values[FIELD_COUNT];
    memcpy(values, fields, sizeof values);
    values[FIELD_PID] = (uint64_t)host.process.pid;
    values[FIELD_PROCESS_KEY] = host.process.key;
    values[FIELD_LOGGED_CPU_NS] = recording.logged_cpu_ns;
    if (recording.logged_cpu_ns == host.process.cpu_base_ns && this_thread.slot) {
        uint64_t cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        uint64_t left_out_ns = this_thread.slot->facts.cpu_base_ns + host.process.startup_cpu_ns;
        values[FIELD_UNLOGGED_CPU_NS] = cpu_ns - MIN(cpu_ns, left_out_ns);
        values[FIELD_UNLOGGED_SETUP_NS] = atomic_load(&host.setup_cpu_ns);
    }
    values[FIELD_IS_FIRST_OF_RUN] = recording.role.is_first_of_run;
    format(next_image_entry, *standing_letter, values);
    return next_image_entry;
}
