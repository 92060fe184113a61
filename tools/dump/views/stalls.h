// The worst stalls of a report: the times for which an event loop did not answer, and why.
#ifndef DUMP_VIEWS_STALLS_H
#define DUMP_VIEWS_STALLS_H

#include "dump/model/calls.h"
#include "dump/views/screen.h"

// Writes nothing when there is none.
void put_stalls(struct screen *screen, const struct result *result, const struct call_tree *tree);

#endif
