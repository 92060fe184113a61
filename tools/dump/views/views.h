// The formats that are read in a terminal or by a script. docs/prof-dump.md describes each.
#ifndef DUMP_VIEWS_VIEWS_H
#define DUMP_VIEWS_VIEWS_H

#include "dump/model/result.h"

void write_folded(const struct result *result, FILE *out);
void write_info(const struct result *result, FILE *out);

#endif
