// Keeps -o from overwriting what prof-dump reads: logs, programs and source files. Each function
// ends the program if it would. The output's path is NULL for stdout.
#ifndef DUMP_INPUTS_H
#define DUMP_INPUTS_H

#include "analysis/sources.h"

// Logs and ELF files are known by their first bytes, before anything is read.
void inputs_protect_files(const char *path, const text_array *logs, const text_array *base_logs);

// Only the profile can tell which files are its sources.
void inputs_protect_sources(const char *output_path, const struct source_paths *paths,
                            const struct profile *profile);

#endif
