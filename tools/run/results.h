// What prof-run has prof-dump do with the logs once the command has ended.
#ifndef RUN_RESULTS_H
#define RUN_RESULTS_H

#include "run/options.h"
#include "run/paths.h"

// Embeds the names, makes the report and the export, and says where everything is. `dump` is
// prof-dump's path. False when a report or an export was asked for and not made.
bool results_make(const struct options *options, const char *dump, const word_array *logs);

#endif
