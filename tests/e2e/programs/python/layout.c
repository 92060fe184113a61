// Compares libprof's layout of the Python that loads it with that version's own headers.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
#include <stddef.h>

#include "common/runtimes/python/versions.h"

static size_t read_own(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    memcpy(to, (const void *)from, bytes);
    return bytes;
}

#define SAME(ours, theirs) ((size_t)(ours) == (size_t)(theirs) || puts(#ours " is not " #theirs))
#define FIELD(ours, type, theirs) SAME(layout.at.ours, offsetof(type, theirs))
#define WORD(ours, type, theirs) SAME(python_offset(&layout, ours), offsetof(type, theirs))

void compare(void) {
    struct python_layout layout = {.minor = PY_MINOR_VERSION, .runtime = (uintptr_t)&_PyRuntime};
    SAME(python_complete_layout(&layout, (struct memory_reader){read_own, NULL}), true);
    FIELD(first_interpreter, _PyRuntimeState, interpreters.head);
    FIELD(next_interpreter, PyInterpreterState, next);
    FIELD(next_thread, PyThreadState, next);
    FIELD(thread_id, PyThreadState, thread_id);
    FIELD(file, PyCodeObject, co_filename);
    FIELD(first_line, PyCodeObject, co_firstlineno);
    FIELD(type, PyObject, ob_type);
    FIELD(string_state, PyASCIIObject, state);
    SAME(layout.at.ascii_text, sizeof(PyASCIIObject));
    WORD(PYTHON_SIZE, PyVarObject, ob_size);
    WORD(PYTHON_SIZE, PyASCIIObject, length);
    WORD(PYTHON_BYTES_TEXT, PyBytesObject, ob_sval);
    WORD(PYTHON_DICT_KEYS, PyDictObject, ma_keys);
    WORD(PYTHON_DICT_VALUES, PyDictObject, ma_values);
    WORD(PYTHON_TYPE_NAME, PyTypeObject, tp_name);
    WORD(PYTHON_TYPE_BASIC_SIZE, PyTypeObject, tp_basicsize);
    WORD(PYTHON_TYPE_FLAGS, PyTypeObject, tp_flags);
    WORD(PYTHON_TYPE_MEMBERS, PyTypeObject, tp_members);
    WORD(PYTHON_TYPE_DICT_OFFSET, PyTypeObject, tp_dictoffset);
    SAME(layout.at.first_interpreter + sizeof(void *),
         offsetof(_PyRuntimeState, interpreters.main));
#if PY_MINOR_VERSION >= 12
    FIELD(status, PyThreadState, _status);
    SAME(*(const uint8_t *)&(PyThreadState){._status.active = 1}._status, 1 << 4);
#elif __SIZEOF_POINTER__ == 8
    FIELD(gil_holder, _PyRuntimeState, gilstate.tstate_current);
#endif
#if PY_MINOR_VERSION == 9
    FIELD(line_table, PyCodeObject, co_lnotab);
#else
    FIELD(line_table, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION < 11
    FIELD(first_thread, PyInterpreterState, tstate_head);
    FIELD(current, PyThreadState, frame);
    FIELD(previous_frame, PyFrameObject, f_back);
    FIELD(code, PyFrameObject, f_code);
    FIELD(instruction, PyFrameObject, f_lasti);
    FIELD(locals, PyFrameObject, f_localsplus);
    FIELD(name, PyCodeObject, co_name);
#else
    FIELD(first_thread, PyInterpreterState, threads.head);
    FIELD(previous_frame, _PyInterpreterFrame, previous);
    FIELD(owner, _PyInterpreterFrame, owner);
    FIELD(locals, _PyInterpreterFrame, localsplus);
    FIELD(name, PyCodeObject, co_qualname);
    FIELD(bytecode, PyCodeObject, co_code_adaptive);
    FIELD(shared_keys, PyHeapTypeObject, ht_cached_keys);
#endif
#if PY_MINOR_VERSION == 11
    FIELD(is_entry, _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    FIELD(current, PyThreadState, cframe);
    FIELD(call_frame, _PyCFrame, current_frame);
    FIELD(previous_call, _PyCFrame, previous);
    FIELD(code, _PyInterpreterFrame, f_code);
    FIELD(instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    FIELD(current, PyThreadState, current_frame);
    FIELD(code, _PyInterpreterFrame, f_executable);
    FIELD(instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14 && defined Py_GIL_DISABLED
    FIELD(copy_index, _PyInterpreterFrame, tlbc_index);
    FIELD(copies, PyCodeObject, co_tlbc);
#else
    SAME(layout.at.copy_index | layout.at.copies, 0);
#endif
    puts("compared");
}
