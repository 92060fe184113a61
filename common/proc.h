// Reads a process's files in /proc.
#ifndef COMMON_PROC_H
#define COMMON_PROC_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// A process's own folder lacks `maps` and `exe` once its main thread has left. A thread's folder
// has them, but under qemu describes the emulator. So each is tried in turn.
struct proc_folders {
    const char *process, *live_thread;
};

#define PROC_SELF ((struct proc_folders){"/proc/self", "/proc/thread-self"})

// Reads the start of a file as a string. False when there is nothing to read.
bool proc_read(char *text, size_t capacity, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

// The number that follows `key` in such a text, or -1.
long long proc_number_after(const char *text, const char *key, int base);

struct proc_status {
    bool is_zombie; // its first thread has ended
    bool is_asleep; // neither running nor stopped
    pid_t parent;
    uint64_t thread_count, start_ticks, exit_code, fault_count;
    bool is_running; // or waiting for a CPU
    uint64_t cpu_ticks, children_cpu_ticks, kernel_ticks;
    bool is_exiting;    // its first thread is on its way out
    bool is_plain_fork; // it has not called exec since its fork
    uint64_t children_minor_faults;
};

// False when there is no such process, or no /proc.
bool proc_status_in(const char *folder, struct proc_status *status);
bool proc_status_of(pid_t pid, struct proc_status *status);
bool proc_status_of_thread(struct proc_folders folders, pid_t tid, struct proc_status *status);

// The number in a line of the folder's `status`, such as "SigCgt". False when there is none.
bool proc_status_number(const char *folder, const char *name, int base, uint64_t *number);

// The same, but 0 when it is missing.
static inline uint64_t proc_status_value(const char *folder, const char *name, int base) {
    uint64_t number = 0;
    proc_status_number(folder, name, base, &number);
    return number;
}

// Whether such a line has the signal's bit set; `in_doubt` when there is none.
bool proc_status_has_signal(const char *folder, const char *name, int number, bool in_doubt);

enum { CALL_ARGUMENT_COUNT = 6 };

struct system_call {
    long number; // -1 when there is none, or it is unknown
    uintptr_t arguments[CALL_ARGUMENT_COUNT];
};

// Where a thread stands still. Its program counter is 0 once it has ended.
struct proc_halt {
    struct system_call call;
    uintptr_t stack_pointer, program_counter;
};

// Reads the text of a thread's `syscall` file. False, with no call and no place, while it runs.
bool proc_parse_halt(const char *text, struct proc_halt *halt);

struct proc_mapping {
    uintptr_t start, end;
    uint64_t inode;
    const char *path; // or a name such as "[stack]", or empty
    uint64_t offset;
    bool is_readable, is_writable, is_executable;
};

typedef bool proc_mapping_taker(void *context, const struct proc_mapping *mapping);

// Reads a line of `maps`, into which the path then points.
bool proc_parse_mapping(char *line, struct proc_mapping *mapping);

// Shows each mapping of a file to `take`, for as long as that returns true.
void proc_list_mappings(struct proc_folders folders, proc_mapping_taker *take, void *context);

// The same for those without a file too.
void proc_list_all_mappings(struct proc_folders folders, proc_mapping_taker *take, void *context);

// The program's file, even if it has been deleted: a descriptor, or -1.
int proc_open_program(struct proc_folders folders);

// Leaves `path` as it is when /proc does not know.
void proc_find_program(struct proc_folders folders, char path[PATH_MAX]);

#endif
