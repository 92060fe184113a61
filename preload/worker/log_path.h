// PROFILE_OUT's placeholders. Each function returns false when the result would be too long.
#ifndef WORKER_LOG_PATH_H
#define WORKER_LOG_PATH_H

#include <limits.h>
#include <stdbool.h>

// Anchors `given` at the working directory.
bool log_path_make_pattern(const char *given, char pattern[PATH_MAX]);

// A pattern that stands for exactly this path.
bool log_path_quote(const char *path, char pattern[PATH_MAX]);

// This process's path in the present window.
bool log_path_expand(const char *pattern, char path[PATH_MAX]);

#endif
