// Gives names to the used sites of a recording. docs/names.md lists the sources in their order.
#ifndef DUMP_SYMBOLS_NAMES_H
#define DUMP_SYMBOLS_NAMES_H

#include "dump/model/recording.h"
#include "dump/symbols/locate.h"

// Also sets each module's `names` and `code_path`, and warns of files that have changed.
// Without `with_lines`, DWARF is read only for functions that have no symbol.
void names_resolve(struct recording *recording, struct profile *profile,
                   const struct search_paths *paths, bool with_lines);

#endif
