// The environment in which the command records this run.
#ifndef RUN_LAUNCH_H
#define RUN_LAUNCH_H

#include <stdint.h>

#include "run/paths.h"
#include "run/toggle.h"

struct launch {
    uint64_t run_id, start_unix_ns, start_monotonic_ns;
    struct toggle toggle;
    word_array environment; // ends with NULL
};

// `library` may be NULL, for a command that must not get the preload. `toggle` is the signal for
// a command, or 0.
void launch_init(struct launch *launch, const char *library, const char *log_pattern, int toggle);
void launch_deinit(struct launch *launch);

#endif
