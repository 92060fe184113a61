// Gives each recorder the samples and other news that have come for it.
#ifndef OUTSIDE_INTAKE_H
#define OUTSIDE_INTAKE_H

#include "outside/state.h"

// It may begin and end recordings.
void intake_drain(struct session *session);

#endif
