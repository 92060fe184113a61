// Where CPython keeps what a stack trace needs. Each number is the offset of a field in bytes.
#ifndef COMMON_RUNTIMES_PYTHON_LAYOUT_H
#define COMMON_RUNTIMES_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

// No field that is read along with others ends beyond this.
enum { MOST_PYTHON_OBJECT_BYTES = 384 };

struct python_offsets {
    uint32_t first_interpreter;               // in _PyRuntime
    uint32_t gil_holder;                      // likewise, and only up to 3.11
    uint32_t next_interpreter, first_thread;  // in PyInterpreterState
    uint32_t next_thread, thread_id, current; // in PyThreadState: the frame, or the _PyCFrame
    uint32_t status;                          // likewise, from 3.12 on
    uint32_t call_frame, previous_call;       // in _PyCFrame, which only 3.11 and 3.12 need
    uint32_t previous_frame, code, instruction, owner, locals, copy_index; // in a frame
    uint32_t is_entry;                                             // likewise, and only in 3.11
    uint32_t file, name, first_line, line_table, bytecode, copies; // in PyCodeObject
    uint32_t type;                                                 // in PyObject
    uint32_t string_state, ascii_text;                             // in a str
    uint32_t shared_keys;                                          // in PyHeapTypeObject
};

struct python_layout {
    uint32_t minor; // of the version
    bool is_free_threaded, allows_glances;
    uintptr_t runtime, code_type, string_type; // addresses
    struct python_offsets at;
    uint32_t thread_bytes, frame_bytes, code_bytes; // that hold all of those fields
};

// Every version counts these from the end of an object's head, in words.
enum python_word {
    PYTHON_SIZE = 0,
    PYTHON_BYTES_HASH = 1,
    PYTHON_BYTES_TEXT = 2,
    PYTHON_DICT_KEYS = 2,
    PYTHON_DICT_VALUES = 3,
    PYTHON_TYPE_NAME = 1,
    PYTHON_TYPE_BASIC_SIZE = 2,
    PYTHON_TYPE_FLAGS = 19,
    PYTHON_TYPE_MEMBERS = 28,
    PYTHON_TYPE_DICT_OFFSET = 34,
};

static inline uint32_t python_offset(const struct python_layout *layout, enum python_word word) {
    return layout->at.type + (1 + word) * (uint32_t)sizeof(uintptr_t);
}

#endif
