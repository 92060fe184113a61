// Finds out whether a module is CPython, which version, and whether it is laid out as expected.
#include <stdio.h>
#include <string.h>

#include "common/runtimes/python/python.h"
#include "common/runtimes/python/versions.h"
#include "libprof/log_format.h"

static uintptr_t word_at(struct memory_reader memory, uintptr_t address) {
    uintptr_t word;
    return memory_read(memory, &word, address, sizeof word) == sizeof word ? word : 0;
}

static bool is_text_at(struct memory_reader memory, uintptr_t address, const char *text) {
    char found[32];
    size_t bytes = strlen(text) + 1;
    return memory_read(memory, found, address, bytes) == bytes && memcmp(found, text, bytes) == 0;
}

static uintptr_t address_of(const struct runtime_search *search, const char *name) {
    return search->find(search->context, name).start;
}

// As PY_VERSION_HEX. Before 3.11 there is no such variable, but each version added functions.
static uint32_t version_of(const struct runtime_search *search) {
    uintptr_t variable = address_of(search, "Py_Version");
    if (variable)
        return (uint32_t)word_at(search->memory, variable);
    if (address_of(search, "Py_NewRef"))
        return 0x030a00f0;
    return address_of(search, "PyFrame_GetCode") ? 0x030900f0 : 0;
}

// The type of code objects lists their attributes, each a PyMemberDef with an offset.
static bool has_member(const struct python_layout *layout, struct memory_reader memory,
                       const char *name, uint32_t offset) {
    enum { NAME, OFFSET = 2, MEMBER_WORDS = 5, MOST_MEMBERS = 32 };
    uintptr_t members[MOST_MEMBERS][MEMBER_WORDS];
    uintptr_t list =
        word_at(memory, layout->code_type + python_offset(layout, PYTHON_TYPE_MEMBERS));
    size_t count = memory_read(memory, members, list, sizeof members) / sizeof *members;
    for (size_t i = 0; i < count && members[i][NAME]; i++)
        if (members[i][OFFSET] == offset)
            return is_text_at(memory, members[i][NAME], name);
    return false;
}

static bool is_confirmed(const struct python_layout *layout, struct memory_reader memory) {
    const struct python_offsets *at = &layout->at;
    uint32_t name = python_offset(layout, PYTHON_TYPE_NAME);
    uint32_t size = python_offset(layout, PYTHON_TYPE_BASIC_SIZE);
    return is_text_at(memory, word_at(memory, layout->code_type + name), "code") &&
           is_text_at(memory, word_at(memory, layout->string_type + name), "str") &&
           word_at(memory, layout->string_type + size) ==
               at->ascii_text + (layout->minor < 12 ? 4 : 3) * sizeof(uintptr_t) &&
           (!at->bytecode || word_at(memory, layout->code_type + size) == at->bytecode) &&
           has_member(layout, memory, "co_filename", at->file) &&
           has_member(layout, memory, "co_firstlineno", at->first_line) &&
           has_member(layout, memory, layout->minor < 11 ? "co_name" : "co_qualname", at->name) &&
           has_member(layout, memory, layout->minor < 10 ? "co_lnotab" : "co_linetable",
                      at->line_table);
}

// NULL when there is none.
static const char *problem_of(uint32_t version, struct python_layout *layout,
                              struct memory_reader memory) {
    enum { RELEASE_CANDIDATE = 0xc }; // from which on a version's structures stay as they are
    if (version >> 24 != 3 || layout->minor > NEWEST_PYTHON)
        return "is newer than this libprof";
    if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
        return "is an alpha or beta release";
    if (sizeof(uintptr_t) < 8 && layout->minor < FIRST_SELF_DESCRIBING_PYTHON &&
        layout->minor != 11)
        return "can be read only on 64-bit systems";
    return python_complete_layout(layout, memory) && is_confirmed(layout, memory)
               ? NULL
               : "was built with an unusual layout";
}

enum runtime_verdict python_recognize(const struct runtime_search *search,
                                      struct python_layout *layout, struct runtime_facts *facts) {
    struct address_range evaluator = search->find(search->context, "_PyEval_EvalFrameDefault");
    if (!evaluator.start)
        return RUNTIME_ABSENT;
    // The GIL is the only lock in _PyRuntime whose futex lies there too.
    struct address_range runtime = search->find(search->context, "_PyRuntime");
    *facts = (struct runtime_facts){.language = "Python",
                                    .label_flags = LOG_LABEL_OF_RUNTIME | LOG_LABEL_OF_PYTHON,
                                    .evaluator = evaluator,
                                    .lock = runtime,
                                    .lock_wait_name = "[waiting for the GIL]"};
    uint32_t version = version_of(search);
    *layout = (struct python_layout){.minor = version >> 16 & 0xff,
                                     .runtime = runtime.start,
                                     .code_type = address_of(search, "PyCode_Type"),
                                     .string_type = address_of(search, "PyUnicode_Type")};
    const char *problem = problem_of(version, layout, search->memory);
    // 3.11.0 clears a frame before it unlinks it.
    layout->allows_glances = !problem && !layout->is_free_threaded && version >> 8 != 0x030b00 &&
                             (layout->at.gil_holder || layout->at.status);
    if (version == 0)
        snprintf(facts->problem, sizeof facts->problem, "this Python is older than 3.%d",
                 OLDEST_PYTHON);
    else if (problem)
        snprintf(facts->problem, sizeof facts->problem, "Python %u.%u %s", version >> 24,
                 layout->minor, problem);
    return problem ? RUNTIME_UNREADABLE : RUNTIME_READABLE;
}
