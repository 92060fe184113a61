// Reads the settings from the environment.
#ifndef PRELOAD_SETTINGS_H
#define PRELOAD_SETTINGS_H

#include <stdbool.h>

#include "settings/settings.h"

// Where complaints and help go.
typedef void settings_printer(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Fills in all settings from the PROFILE_ variables. A bad value gives way to the default.
// `print` may be NULL, for silence.
void settings_read(struct settings *settings, char *const *environment, settings_printer *print);

// Differs when any of the variables does.
uint64_t settings_fingerprint(char *const *environment);

#endif
