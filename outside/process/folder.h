// A process's folder in /proc, held open. What is read through it belongs to that process or fails,
// even after its id has gone to another.
#ifndef OUTSIDE_PROCESS_FOLDER_H
#define OUTSIDE_PROCESS_FOLDER_H

#include "common/proc.h"

struct folder {
    pid_t pid;
    int descriptor;
    char path[32];
    char live_path[64]; // of a thread that has not ended, which the first one may have
};

bool folder_open(struct folder *folder, pid_t pid);
void folder_close(struct folder *folder);

static inline struct proc_folders folder_paths(const struct folder *folder) {
    return (struct proc_folders){folder->path, folder->live_path};
}

// False once all its threads have ended. Brings `live_path` up to date.
bool folder_is_alive(struct folder *folder, struct proc_status *status);

// Whether it has not called exec since its fork.
bool folder_is_plain_fork(const struct folder *folder);

// Opens a file in the live thread's folder.
int folder_open_file(const struct folder *folder, const char *name, int flags);

// Returns how many bytes it has read from the start of such a file.
size_t folder_read(const struct folder *folder, const char *name, void *bytes, size_t capacity);

enum { MOST_AUXILIARY_ENTRIES = 64 };

// What getauxval would return in the process.
uintptr_t folder_auxiliary_value(const struct folder *folder, uintptr_t type);

// The value with which the program was started. False when it has none that fits.
bool folder_read_variable(const struct folder *folder, const char *name, char *value,
                          size_t capacity);

// Shows the numbers in a list such as "task" or "fd".
void folder_list(const struct folder *folder, const char *name,
                 void (*take)(void *context, int number), void *context);

// The id that the kernel has last given to any process or thread, or 0. One thread at a time.
uint64_t folder_last_pid(void);

#endif
