// How the work of a parallel job is spread over its ranks.
#ifndef DUMP_VIEWS_BALANCE_H
#define DUMP_VIEWS_BALANCE_H

#include "dump/views/screen.h"

// One paragraph that names the busiest rank. Nothing unless there are several.
void put_balance(struct screen *screen, const struct profile *profile);

#endif
