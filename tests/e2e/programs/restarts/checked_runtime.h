// Included before every file of the program, so that all callbacks pass through checks: each runs
// on the thread that attached, and enable and disable take turns.
#ifndef CHECKED_RUNTIME_H
#define CHECKED_RUNTIME_H

#include <libprof.h>

extern _Atomic long checked_enables, checked_disables;

int checked_attach(const struct prof_runtime *runtime, void *context);
int checked_is_enabled(void);

#define prof_runtime_attach(runtime, context) checked_attach(runtime, context)

#endif
