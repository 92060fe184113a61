// Finds the other parts of libprof from prof-run's own place, so that a tree can be moved.
// Each function ends the program with a message when its part is missing.
#ifndef RUN_INSTALLATION_H
#define RUN_INSTALLATION_H

#include <stdbool.h>

#include "run/elf_kind.h"

#define PRELOAD_SEPARATORS ": "

// An absolute path, which may be a link in a folder that holds nothing else.
const char *installation_library(void);

// Beside that library, platforms/NAME/ holds a link to the library for each architecture that has
// been built or installed, under every name that its loader may give to $PLATFORM.
bool installation_serves(const struct elf_kind *program);

// Whether prof-run or its deputy has the program's architecture, as recording from outside needs.
bool installation_looks_into(const struct elf_kind *program);

// See outside/deputy_words.h. NULL when there is none.
const char *installation_deputy(void);

// A path with $PLATFORM in it, which suits each of those architectures. NULL when there is only
// one.
const char *installation_library_by_platform(void);

const char *installation_dump(void);

#endif
