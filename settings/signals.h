// Reads the name or number of a signal that may serve as a toggle.
#ifndef SETTINGS_SIGNALS_H
#define SETTINGS_SIGNALS_H

#include "settings/values.h"

// Takes "USR2", "SIGUSR2", "12", "RTMIN+3" and, for 0, "none". False for a signal that cannot be
// caught, or that faults and the like raise.
bool value_of_signal(struct text text, uint64_t *number);

#endif
