// The processes that the user has named. Each is known by its start too, since its id may have gone
// to a stranger by the time that a recording starts anew.
#ifndef TOP_TARGETS_H
#define TOP_TARGETS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/memory.h"

struct target {
    pid_t pid;
    uint64_t start_ticks;
};
typedef ARRAY(struct target) target_array;

// Whether any of its threads still runs.
bool target_lives(struct target target);

// `pids` has commas between them. What is no process is left out, for prof-run to refuse.
target_array targets_find(const char *pids);

// The ids of those that still live, with commas. The caller frees the text.
char *targets_list_living(const target_array *targets);

#endif
