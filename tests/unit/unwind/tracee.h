// A second process with this one's modules at the same addresses, which runs one instruction at a
// time. Each family of architectures has its own means. Any failure ends the tests.
#ifndef TESTS_UNWIND_TRACEE_H
#define TESTS_UNWIND_TRACEE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "registers.h"

// Where execution will resume. The stack pointer will then be at least `sp`.
struct link {
    uintptr_t address, sp;
    bool is_interrupted;
};

// Stops at the first instruction of `function`. Returns the upper end of the stack.
uintptr_t tracee_start(void (*function)(void));
void tracee_end(void);

// Runs one instruction, or delivers `signal`. Returns a signal that is now waiting, or 0.
int tracee_step(int signal);

const uintptr_t *tracee_registers(void);
size_t tracee_read(void *to, uintptr_t from, size_t bytes);

// Where a function that has just been entered will return.
struct link tracee_return_link(void);

// Whether the last instruction, which ran with these two registers, was a call.
bool tracee_has_called(uintptr_t pc, uintptr_t sp);

#endif
