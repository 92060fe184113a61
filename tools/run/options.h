// prof-run's command line. The flags of settings become PROFILE_ variables in its own environment.
#ifndef RUN_OPTIONS_H
#define RUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

// What takes an export's ending's place in the name of its log.
#define LOG_ENDING ".prof"

struct options {
    char **command; // which is empty with --pid
    ARRAY(pid_t) pids;
    const char *log_pattern;   // as PROFILE_OUT has it
    const char *export_ending; // of the file to make from the logs, or NULL
    uint32_t repeats;          // 0 without --repeat
    int toggle;                // the signal, or 0
    bool wants_report, skips_embedding, is_quiet;
    bool starts_later; // after a delay, or when the program or a signal says so
};

// Ends the program on wrong usage, and after --help or --version.
void options_init(struct options *options, int argument_count, char **arguments);

#endif
