// Tells whether the library can record the program that a process runs, and whether we can.
#ifndef OUTSIDE_PROCESS_PROGRAM_KIND_H
#define OUTSIDE_PROCESS_PROGRAM_KIND_H

#include "outside/process/folder.h"

enum program_kind {
    PROGRAM_UNKNOWN,      // as yet, or to us
    PROGRAM_FOREIGN,      // for another architecture
    PROGRAM_PRELOADABLE,  // with a recent glibc, and the library
    PROGRAM_OUT_OF_REACH, // for the library: static, with musl or an old glibc, or not preloaded
};

enum program_kind program_kind_of(const struct folder *folder);

#endif
