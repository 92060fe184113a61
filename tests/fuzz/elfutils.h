// For a target whose input also goes to libdw and libelf, whose own faults are no finds.
//
// A crash, a hang, a failed assertion or a lack of memory inside them ends the input and not the
// run, and the fuzzer's log gets the stack. Read those after a long run, since a bad argument of
// ours would look the same. Their leaks are ignored, and they can open no file by a path from the
// input.
#ifndef TESTS_FUZZ_ELFUTILS_H
#define TESTS_FUZZ_ELFUTILS_H

// Calls `work`, which may be abandoned in any call of theirs. It must leave no descriptor open.
void fuzz_with_elfutils(void (*work)(void));

#endif
