// The tables that all threads of a Firefox profile share: libraries, functions, frames and stacks.
#ifndef DUMP_EXPORTS_FIREFOX_TABLES_H
#define DUMP_EXPORTS_FIREFOX_TABLES_H

#include "dump/base/json.h"
#include "dump/exports/numbering.h"

// Writes the member `categories` of `meta`, to which the frames refer.
void firefox_put_categories(struct json *json);

// Writes the members `libs` and `shared`. Their rows have the numbers in `used`.
void firefox_put_tables(struct json *json, const struct profile *profile,
                        const struct used_rows *used);

#endif
