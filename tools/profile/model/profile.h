// A profile is what every view and export is made from: one or more logs, merged, named and
// filtered.
//
//     sample -> entry -> stack -> frame -> function
//                 |                 `----> module
//                 `----> thread -> image -> process
//     marker, cause, stall, heap site and wait site -> thread, stack
//
// Rows refer to each other by index, and NONE stands for no row. Strings are never NULL: they are
// clean and interned (see base/text.h), and empty when unknown. Times named `*_at_ns` count from
// the start of their own run, so merged runs lie side by side from 0.
//
// All weight is in `entries`, in the unit of the one `metric` that the reader picked.
// Stacks already hold their inlined frames and every frame that is not
// code, so a format that writes each entry's stack with its weight agrees with `folded`. Filters
// remove entries, samples, markers and stalls: the other tables may have rows that no entry leads
// to.
#ifndef PROFILE_MODEL_PROFILE_H
#define PROFILE_MODEL_PROFILE_H

#include <libprof/log_format.h>

#include "base/trie.h"
#include "profile/model/events.h"
#include "profile/model/heap.h"
#include "profile/model/metric.h"

// The kernel's work to end a process, which follows the end of its stream, and is left out.
enum { TEARDOWN_NS = 2000000 };

struct setting {
    const char *name, *value;
};
typedef ARRAY(struct setting) setting_array;
typedef ARRAY(const char *) text_array;
typedef ARRAY(uint32_t) index_array;

// One process, through all its execs. Two processes may have had the same pid.
struct process {
    uint32_t run; // processes of one run share this number
    uint64_t run_start_unix_ns;
    uint32_t pid, parent_pid;
    const char *host;
    uint32_t rank; // in a parallel job
    bool has_rank;
};

// A program as one process ran it, from its start or fork to its exit or exec.
struct image {
    uint32_t process;
    const char *name;  // "nginx"
    const char *label; // "nginx (pid 12)", unique in the profile
    const char *executable, *command_line;
    uint32_t elf_machine;
    uint64_t start_at_ns, end_at_ns;
    uint64_t found_at_ns; // by a recorder outside, for which the start is an estimate; or 0
    uint64_t cpu_ns, profiler_cpu_ns; // as the kernel charged them
    uint64_t loading_cpu_ns; // the part of `cpu_ns` that was spent in exec and in the loader
    uint64_t startup_cpu_ns; // in logs that lack that: all that came before the profiler
    uint64_t lost_markers;   // of no known thread
    bool is_complete;        // all its streams were closed
    bool ended_by_exec;      // and another image took its place
    bool is_transient;       // it only forked and exec'd; its time counts for the next image
    bool is_go;
    bool is_outside;     // another process has recorded it
    bool has_whole_heap; // its heap was recorded up to its exit, so what was left is never freed
    struct resident resident;

    // What a parent's records add to the last image of a process.
    bool has_status;             // though a stream was left open
    int status;                  // as wait gives it
    uint64_t last_moments_ns;    // CPU time after its last write
    uint64_t children_ns;        // CPU time of its children that left no record
    uint32_t killed_child_count; // among those
};

// A program that uses less CPU time than this before it calls exec is a mere wrapper.
enum { BRIEF_WRAPPER_NS = 50000000 };

// The settings that decide what a sample means. Row 0 is for streams that do not say.
struct setup {
    enum log_mode mode;
    uint64_t hz;      // asked for
    uint64_t tick_ns; // the kernel's
    bool is_labels_only, is_timer_only;
    bool ignores_tables; // PROFILE_UNWIND leaves out cfi
};

struct time_span {
    uint64_t start_at_ns, end_at_ns;
};

// A CHILDREN_TIME record.
struct family_time {
    uint64_t read_at_ns, clock_ns, children_ns, counted_ns;
};

// What one image recorded without a break: a stream of a log.
struct period {
    uint32_t image, setup;
    struct time_span span;
    uint8_t end_reason; // enum log_end
    bool is_complete;
    bool is_left_out; // by --mode
    const char *log_path;
    struct family_time family;
};

// A thread's times between heartbeats that lasted SHORTEST_STALL_NS or more.
struct stall_sums {
    uint64_t count, total_ns, longest_ns;
};
enum { SHORTEST_STALL_NS = 10000000 };

// This many of the longest are kept for each thread. No view lists more: any others may be missing.
enum { MOST_LISTED_STALLS = 50 };

struct thread {
    uint32_t image;
    uint32_t tid;                    // 0 for a stand-in
    const char *name;                // as last set
    const char *label;               // "worker (tid 13)", unique in its image
    uint64_t start_at_ns, end_at_ns; // of its recorded life
    uint32_t last_period;            // that it was seen in; not set for a stand-in
    bool is_main;
    bool is_stand_in; // holds the process's CPU time that belongs to no known thread
    enum { STANDS_FOR_THREADS, STANDS_FOR_LAST_MOMENTS, STANDS_FOR_CHILDREN } stands_for;
    bool is_selected; // by --pid, --process and --thread

    // These three cover the thread's whole life, whatever the filters.
    uint64_t cpu_ns;      // charged by the kernel
    uint64_t seen_cpu_ns; // the CPU weight of its samples, lost ones included
    uint64_t loading_ns;  // the part of `cpu_ns` in exec and in the loader, which needs no samples
    uint64_t not_sampled_ns; // its part of the run's shortfall

    // So do these. Logs of earlier releases have none.
    bool has_conditions;
    uint64_t condition_ns[LOG_CONDITION_COUNT];

    uint64_t earlier_cpu_ns; // while reading: the part of `cpu_ns` from other streams

    // These two are within --from and --to.
    uint64_t lost_markers;
    struct stall_sums stalls;

    uint64_t weight;                     // of its entries; formats may skip a thread that has none
    uint32_t first_sample, sample_count; // its part of `samples`
};

// The best source of names that was found for a module.
enum module_names {
    NAMES_NOT_NEEDED, // no stack passes through it
    NAMES_FILE_MISSING,
    NAMES_FILE_CHANGED, // the file at its path is not the one that ran
    NAMES_EXPORTED,     // stripped: only exported functions have names
    NAMES_SYMBOLS,
    NAMES_LINES, // with files, lines and inlined functions
};

// An ELF file, shared by all processes that loaded it, or one image's generated code.
struct module {
    const char *path;
    const char *raw_path; // not cleaned: to be opened, never shown
    const char *name;     // the path's last part
    const char *build_id; // in hex
    uint32_t flags;       // enum log_module_flag
    uint32_t elf_machine;
    uint64_t start, end; // the file's own virtual addresses
    uint64_t bias;       // added to those, gives the run-time addresses of its first sighting
    uint64_t file_bytes, file_mtime_ns;
    enum module_names names;
    bool lacks_some_dwarf; // it has DWARF that could not be read, and a warning says why
    bool is_of_python;     // it is the interpreter, or lies among the libraries of its installation
    bool is_of_java;       // it is part of a JDK
    const char *code_path; // not cleaned: a file that holds the very code that ran
    // Where that file's first executable segment is mapped; 0 without the file.
    uint64_t code_start, code_offset;
};

enum language { LANGUAGE_UNKNOWN, LANGUAGE_PYTHON, LANGUAGE_JAVASCRIPT, LANGUAGE_JAVA };

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED,  // MODULE+0xSTART
    FUNCTION_LABEL,    // pushed by the program
    FUNCTION_RUNTIME,  // of a language runtime, which pushed it like a label
    FUNCTION_NO_LABEL, // [no label]
    FUNCTION_OWNER,    // a process or thread, as a root frame under --by-thread
    FUNCTION_TRUNCATED,
    FUNCTION_SUBJECT,  // what a thread waited for, such as [file PATH], just above the next
    FUNCTION_KERNEL,   // [sys NAME] or [page fault], then any kernel functions, above the next
    FUNCTION_STATE,    // a leaf: [kernel], [waiting], [runnable] or [mapping]
    FUNCTION_NO_STACK, // [lost], [exec and loader], [not sampled] or [unknown holder]
    FUNCTION_UNKNOWN,
};

// The inlined and the called copies of a function are one row, and so are a compiler's clones.
struct function {
    enum function_kind kind;
    const char *name;        // demangled; with parameters or a file only to tell it from namesakes
    const char *plain_name;  // never with those, or a lambda's line: the key for comparing profiles
    const char *origin;      // the name of its source file, which symbols may tell without DWARF
    const char *system_name; // as the linker knows it
    const char *file;        // where it is declared
    uint32_t line;           // 0 when unknown
    uint32_t module;         // NONE for what is not code
    bool is_focused;         // --focus names it
    enum language language;  // of a function whose runtime the profiler reads by itself
};

// A place in a function. An address within inlined code gives several frames, which follow each
// other in a stack with `inline_depth` 0, 1, 2... and differ only in function, file and line.
// Labels may stand between them.
struct frame {
    uint32_t function;
    uint32_t module;         // NONE for what is not code
    uint64_t address;        // in the module's own terms; for a caller, the return address less 1
    uint64_t symbol_address; // where the function of depth 0 starts
    const char *file;
    uint32_t line; // being run, or making the call; 0 when unknown
    uint32_t inline_depth;
    bool is_guess; // found by scanning the stack
    bool is_thumb; // ARM code that the symbols say is Thumb
};

enum entry_kind { ENTRY_SAMPLED, ENTRY_LOST, ENTRY_LOADING, ENTRY_NOT_SAMPLED };

// The sum of like samples. One thread and stack may have several entries.
struct entry {
    uint32_t thread, stack, setup;
    uint32_t stall_part; // while reading: where it was last added to a stall
    uint64_t count;      // 0 for ENTRY_LOADING and ENTRY_NOT_SAMPLED
    uint64_t weight;
    double weight_squares; // the sum of the squared weights, which estimates the variance
    uint16_t kernel_work;  // while reading: 1 more than its place in the recording's, or 0
    uint8_t kind;          // enum entry_kind
    uint8_t state;         // enum log_state
    uint8_t clock;         // enum log_clock, or CLOCK_OF_EVENT
    uint8_t walk_end;      // enum log_walk_end, or WALK_END_LOG_DAMAGED
    bool has_guess;        // a frame of the stack is a guess
};

// An event is caused by the program, not by a clock.
enum { CLOCK_OF_EVENT = UINT8_MAX };

// The stack's outer frames were in a part of the log that is lost.
enum { WALK_END_LOG_DAMAGED = UINT8_MAX };

// One moment of an entry. Lost time stands where the loss was noticed, and time that was not
// sampled at its thread's end, so that an entry's samples always add up to its weight.
struct sample {
    uint64_t at_ns; // a duration lies before this time
    uint64_t weight;
    uint32_t entry;
    uint32_t stall_us; // since its thread's last heartbeat
};

struct profile {
    struct metric metric;
    text_array metric_names; // of all that the logs hold

    ARRAY(struct process) processes;
    ARRAY(struct image) images;
    ARRAY(struct setup) setups;
    ARRAY(struct period) periods;
    ARRAY(struct thread) threads;
    ARRAY(struct module) modules;
    ARRAY(struct function) functions;
    ARRAY(struct frame) frames;
    // Of frames. Stacks can be a million frames deep: do not recurse over them. Each stack of an
    // entry, stall, marker, cause or site ends a stretch, and so does its profile_self_stack.
    struct trie stacks;
    ARRAY(struct entry) entries;
    // By thread, then by time. Empty unless the format asks for FORMAT_NEEDS_SAMPLES.
    ARRAY(struct sample) samples;
    ARRAY(struct marker) markers; // by time
    ARRAY(struct cause) causes;
    ARRAY(struct stall) stalls; // the worst of each thread, longest first
    ARRAY(struct entry) stall_parts;
    struct heap heap;
    struct waits waits;

    uint64_t weight;                 // of all entries
    uint64_t unfiltered_weight;      // the same before any filter
    uint64_t start_unix_ns;          // of the earliest run
    uint64_t start_at_ns, end_at_ns; // the time covered, within --from and --to
    ARRAY(struct time_span) gaps;    // in that time, when nothing was recorded
    uint64_t recorded_ns;            // that time, less the gaps

    // Of the periods that the filters leave.
    enum log_mode mode;         // wall-clock time if any of them has it
    bool is_mixed;              // some have CPU time and some wall-clock time
    uint64_t hz;                // asked for in the longest; 0 when the log does not say
    uint64_t least_hz, most_hz; // asked for in any

    text_array log_paths;
    uint32_t format_version;
    bool has_failed_writer;
    setting_array settings;      // each with its first value
    text_array changed_settings; // the names of those that had others too
    ARRAY(struct notice) notices;
    text_array warnings; // about damaged logs and changed files
};

void profile_deinit(struct profile *profile);

// Adds a warning, unless it is there already.
void profile_warn(struct profile *profile, const char *text);

// Drops the entries for which `keep` is false, and their samples.
void profile_keep_entries(struct profile *profile, const bool *keep);

// A view of part of a profile borrows all its tables but `entries`, which the caller frees.
struct profile profile_without_entries(const struct profile *profile);
void profile_add_entry(struct profile *view, const struct entry *entry);

// Brings the sums of weights up to date, and puts samples, markers and stalls in order.
void profile_settle(struct profile *profile);

// Fills `frames` with the frames of a stack, root first. The array can be used again.
void profile_stack_frames(const struct profile *profile, uint32_t stack, index_array *frames);

// Whose self time it is: the innermost frame above any [kernel], [waiting] or [runnable] leaf, and
// above the system call or page fault that such a leaf is in, and what that waited for.
uint32_t profile_self_stack(const struct profile *profile, uint32_t stack);

// The part of an entry's stack that ends with what it waited for, or NONE.
uint32_t profile_subject_stack(const struct profile *profile, uint32_t stack);

// For each stretch, the weight of the entries at and below its end. The caller frees it.
uint64_t *profile_stretch_totals(const struct profile *profile);

// For each stretch, whether the stack that ends it has a frame for which `is_chosen` is true. The
// caller frees it.
bool *profile_stretches_with(const struct profile *profile, const bool *is_chosen);

// For each stack, the same without the labels and runtime functions at its end, unless it has
// nothing else. The caller reads it with bare_stack, and frees it. NULL when there are no labels.
uint32_t *profile_stacks_without_labels(const struct profile *profile);

static inline uint32_t bare_stack(const uint32_t *bare, uint32_t stack) {
    return bare ? bare[stack] : stack;
}

// Optimisers give line 0 to code of mixed origin. If it is inlined, this steps out to its call.
// `bare` comes from profile_stacks_without_labels.
uint32_t profile_stack_with_line(const struct profile *profile, const uint32_t *bare,
                                 uint32_t stack);

// "parser.c:42"
const char *frame_place(const struct frame *frame);

// The mode as the user names it, or "mixed"; for a metric other than time, its name.
const char *profile_mode_name(const struct profile *profile);

// What the weights are, such as "CPU time".
const char *profile_weight_name(const struct profile *profile);

// What an entry's `count` counts: "1,234 samples", or records, blocks or allocations.
const char *profile_counted(const struct profile *profile, uint64_t count);

// The command line that was started, or "" when the log does not have it.
const char *profile_command(const struct profile *profile);

// The same, but where that was only a wrapper which called exec, the command line that it ran.
const char *profile_title(const struct profile *profile);

// "1.20 s", with the number of recordings when there are gaps between them.
const char *profile_recorded_time(const struct profile *profile);

// A thread's label, with that of its process when there are several.
const char *profile_thread_name(const struct profile *profile, uint32_t index);

// The name under which a report sums a thread with others: its own, if the program gave it one.
const char *profile_thread_group(const struct profile *profile, const struct thread *thread);

// The same for a function: its module, "labels", or the name of a frame such as [kernel].
const char *profile_part_name(const struct profile *profile, const struct function *function);

// "" for what is not code.
const char *profile_module_name(const struct profile *profile, const struct function *function);

static inline const char *profile_amount(const struct profile *profile, uint64_t weight) {
    return profile->metric.unit->format(weight);
}

static inline bool profile_weighs_time(const struct profile *profile) {
    return metric_is_time(&profile->metric);
}

static inline bool profile_weighs_heap(const struct profile *profile) {
    return profile->heap.is_recorded && heap_metric_of(&profile->metric) != HEAP_METRIC_COUNT;
}

static inline bool profile_weighs_locks(const struct profile *profile) {
    return profile->waits.is_recorded && lock_metric_of(&profile->metric) != LOCK_METRIC_COUNT;
}

static inline bool entry_is_on_cpu(const struct entry *entry) {
    return entry->state != LOG_STATE_WAITING && entry->state != LOG_STATE_RUNNABLE;
}

static inline bool function_is_pushed(const struct function *function) {
    return function->kind == FUNCTION_LABEL || function->kind == FUNCTION_RUNTIME;
}

// The stack without its leaf, or NONE.
static inline uint32_t profile_parent(const struct profile *profile, uint32_t stack) {
    return trie_parent(&profile->stacks, stack);
}

static inline uint32_t profile_stretch(const struct profile *profile, uint32_t stack) {
    return trie_stretch_of(&profile->stacks, stack);
}

static inline uint32_t profile_leaf_index(const struct profile *profile, uint32_t stack) {
    return trie_value(&profile->stacks, stack);
}

static inline const struct frame *profile_leaf(const struct profile *profile, uint32_t stack) {
    return &profile->frames.items[profile_leaf_index(profile, stack)];
}

static inline const struct function *profile_leaf_function(const struct profile *profile,
                                                           uint32_t stack) {
    return &profile->functions.items[profile_leaf(profile, stack)->function];
}

static inline uint32_t profile_cause_stack(const struct profile *profile,
                                           const struct marker *marker) {
    return marker->cause == NONE ? NONE : profile->causes.items[marker->cause].backtrace.stack;
}

static inline const struct image *profile_image_of(const struct profile *profile,
                                                   const struct thread *thread) {
    return &profile->images.items[thread->image];
}

static inline const struct process *profile_process_of(const struct profile *profile,
                                                       const struct thread *thread) {
    return &profile->processes.items[profile_image_of(profile, thread)->process];
}

#endif
