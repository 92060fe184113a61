// Makes a profile from logs: reads, names, assembles and filters.
#ifndef DUMP_LOAD_H
#define DUMP_LOAD_H

#include "dump/options.h"

// Takes the logs of --diff when `is_base`. Keeps what `options->format` needs.
void load_profile(const struct options *options, bool is_base, struct profile *profile);

#endif
