// An independent check of the walk. A child runs a function one instruction at a time, and the
// parent keeps the true call chain from the calls, signals and returns that it sees happen. At
// every instruction, the walk of the child's stack is compared with that chain.
#ifndef TESTS_UNWIND_STEPPER_H
#define TESTS_UNWIND_STEPPER_H

#include <stddef.h>

struct step_options {
    unsigned methods;
    // Sent before each instruction that is outside a handler, unless it is 0.
    int signal;
};

// Counts of instructions. Each falls under exactly one of the four after `total`.
struct step_report {
    size_t total;
    size_t exact;         // the walk is whole, and is the true chain
    size_t cut_short;     // what it has is true
    size_t wrong_guess;   // it leaves the true chain at or after a scanned frame
    size_t wrong_certain; // it leaves the true chain before any
    size_t by_trust[5];   // those whose least trusted frame has this enum log_trust
};

// Ends the process when the child cannot be traced. Wrong certain frames are described on stderr,
// and with STEP_VERBOSE all walks that are not exact.
struct step_report step_through(void (*function)(void), struct step_options options);

#endif
