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

// Whether it has the architecture of prof-run itself.
bool installation_is_native(const struct elf_kind *program);

// A path with $PLATFORM in it, which suits each of those architectures. NULL when there is only
// one.
const char *installation_library_by_platform(void);

const char *installation_dump(void);

#endif
