// Turns the row of an unwind entry that covers one address into a rule. libdw interprets the
// entry, and sees nothing else of the image.
#ifndef UNWIND_COMPILE_H
#define UNWIND_COMPILE_H

#include "unwind/entry.h"
#include "unwind/rule.h"

// Sets the rule's kind and what belongs to that kind. A RULE_PROGRAM points to `program`.
void compile_rule(const struct entry *entry, uintptr_t address, struct program *program,
                  struct rule *rule);

#endif
