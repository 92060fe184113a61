// Disassembles a part of a file by running objdump, or the program that OBJDUMP names.
#ifndef DUMP_VIEWS_OBJDUMP_H
#define DUMP_VIEWS_OBJDUMP_H

#include "dump/model/profile.h"

struct instruction {
    uint64_t address;
    const char *text; // clean
};
typedef ARRAY(struct instruction) instruction_array;

// Adds the instructions of `module->code_path` from `start` up to `end`. Ends the program when
// objdump cannot be started, and returns false when it fails.
bool objdump_disassemble(const struct module *module, uint64_t start, uint64_t end,
                         instruction_array *instructions);

#endif
