// Picks the functions that are worth a row in a short list by total time.
//
// Sorted by total time alone, such a list is all start-up code and wrappers, each at 100%. A caller
// and a callee that have nearly the same time say one thing twice, so one of them is left out.
#ifndef DUMP_VIEWS_LANDMARKS_H
#define DUMP_VIEWS_LANDMARKS_H

#include "dump/model/calls.h"

// Whether this node is the C library's way into `main` or into a thread.
bool is_entry_code(const struct profile *profile, const struct call_tree *tree, uint32_t node);

// Returns, for each function, whether another tells its story. The caller frees it.
bool *find_redundant_functions(const struct profile *profile, const struct call_tree *tree,
                               const struct function_time *times);

#endif
