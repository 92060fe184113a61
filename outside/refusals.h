// Says which of the system's rules keeps a process from being recorded, and what would allow it.
#ifndef OUTSIDE_REFUSALS_H
#define OUTSIDE_REFUSALS_H

#include "outside/process/folder.h"

// False when the process's owner or its rights rule out every way. That can change at any time.
bool refusals_allow_looking(const struct folder *folder);

// Each error is an errno value, or 0 where that way was not tried.
void refusals_explain(const struct folder *folder, int perf_error, int ptrace_error);

#endif
