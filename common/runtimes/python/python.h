// CPython, as a runtime; see base/runtime.h. All but recognize.c and versions.c is safe in signal
// context. Nothing here takes the GIL, calls the interpreter or writes to its memory.
#ifndef COMMON_RUNTIMES_PYTHON_PYTHON_H
#define COMMON_RUNTIMES_PYTHON_PYTHON_H

#include "common/runtimes/base/runtime.h"
#include "common/runtimes/python/layout.h"

enum { KNOWN_PYTHON_CODES = 32, KNOWN_PYTHON_FILES = 16 };

// Two lines of one stack that pushed each other out would cost two system calls in every read.
enum { PYTHON_LINE_SETS = 256, PYTHON_LINES_PER_SET = 4 };

// A code object, as one read found it.
struct python_code {
    uint64_t read_number;
    uint64_t fingerprint; // of its addresses, its text, and its line table's hash and start
    uintptr_t address, copies, line_table;
    uint32_t first_line, bytecode_bytes, line_table_bytes;
    struct runtime_text name, file;
    bool is_shim; // the interpreter's own, which no traceback shows
};

// A code object may be freed and its address reused at any time. So only lines outlast a read, and
// those are found by what the code object holds.
struct python_memo {
    _Alignas(64) struct python_line {
        uint64_t key, line;
    } lines[PYTHON_LINE_SETS][PYTHON_LINES_PER_SET];
    uint32_t decoded_lines;
    uint64_t read_number;
    struct python_code codes[KNOWN_PYTHON_CODES];
    struct python_file {
        uint64_t read_number, hash;
        uintptr_t address;
        struct runtime_text text;
    } files[KNOWN_PYTHON_FILES];
    _Alignas(8) uint8_t buffer[4 * MOST_RUNTIME_STRING_BYTES];
};

enum runtime_verdict python_recognize(const struct runtime_search *search,
                                      struct python_layout *layout, struct runtime_facts *facts);

void python_read(const struct python_layout *layout, struct python_memo *memo,
                 struct runtime_reading *reading);

#endif
