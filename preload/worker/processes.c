#include "worker/processes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker/context.h"

// Fields of /proc/PID/stat, as proc(5) numbers them.
enum { STATE = 3, PARENT = 4, THREAD_COUNT = 20, START_TICKS = 22, EXIT_CODE = 52 };

bool processes_status(pid_t pid, struct process_status *status) {
    char text[2048];
    bool is_read = pid ? read_small_file(text, sizeof text, "/proc/%d/stat", (int)pid)
                       : read_small_file(text, sizeof text, "/proc/self/stat");
    char *at = is_read ? strrchr(text, ')') : NULL; // the name before it may hold anything
    if (!at || strlen(at) < 4)
        return false;
    uint64_t fields[EXIT_CODE + 1] = {0};
    bool is_zombie = at[2] == 'Z' || at[2] == 'X';
    at += 3;
    for (int field = STATE + 1; field <= EXIT_CODE; field++)
        fields[field] = strtoull(at, &at, 10);
    *status = (struct process_status){is_zombie, (pid_t)fields[PARENT], fields[THREAD_COUNT],
                                      fields[START_TICKS], fields[EXIT_CODE]};
    return true;
}

bool processes_is_ancestor(pid_t pid) {
    enum { MOST_GENERATIONS = 256 };
    struct process_status status = {.parent = getppid()};
    for (int i = 0; i < MOST_GENERATIONS && status.parent > 0; i++) {
        if (status.parent == pid)
            return true;
        if (!processes_status(status.parent, &status))
            break;
    }
    return false;
}
