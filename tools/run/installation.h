// Finds the other parts of libprof from prof-run's own place, so that a tree can be moved.
// Each function ends the program with a message when its part is missing.
#ifndef RUN_INSTALLATION_H
#define RUN_INSTALLATION_H

#define LIBRARY_NAME "libprof.so"

// An absolute path, which may be a link in a folder that holds nothing else.
const char *installation_library(void);

const char *installation_dump(void);

#endif
