// Finds out whether a module holds V8, which version, and whether it is laid out as expected.
#include <stdio.h>

#include "common/runtimes/node/node.h"
#include "libprof/log_format.h"

// Those of Node.js 18, 20, 22, 24 and 26. docs/internals/node.md says how to add one.
static const struct node_version versions[] = {
    {10, 2, 16, 32, 12, 32, 0, 32, 128, 16, 24, 48, 40, 2, 6, 1, 3},
    {11, 3, 16, 32, 12, 32, 0, 32, 16, 16, 24, 48, 56, 2, 6, 1, 3},
    {12, 4, 16, 32, 12, 32, 0, 24, 32, 8, 16, 48, 52, 2, 6, 1, 3},
    {13, 6, 24, 40, 8, 48, 32, 24, 32, 8, 16, 52, 56, 3, 7, 1, 3},
    {14, 6, 24, 40, 8, 48, 32, 24, 32, 8, 16, 52, 56, 3, 7, 2, 4},
};

#define PUBLISHED(field, name) \
    { "v8dbg_" name, offsetof(struct node_published, field) }
static const struct {
    const char *name;
    size_t offset;
} variables[] = {
    PUBLISHED(function_type, "type_JSFunction__JS_FUNCTION_TYPE"),
    PUBLISHED(shared_type, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
    PUBLISHED(scope_type, "type_ScopeInfo__SCOPE_INFO_TYPE"),
    PUBLISHED(script_type, "type_Script__SCRIPT_TYPE"),
    PUBLISHED(bytecode_type, "type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
    PUBLISHED(code_type, "type_Code__CODE_TYPE"),
    PUBLISHED(function_shared, "class_JSFunction__shared__SharedFunctionInfo"),
    PUBLISHED(bytecode_start, "class_BytecodeArray__data__uintptr_t"),
    PUBLISHED(baseline_kind, "CodeKindBaseline"),
    PUBLISHED(wasm_frame, "frametype_WasmFrame"),
};

// 0 when there is no such variable.
static uint32_t value_of(const struct runtime_search *search, const char *name) {
    uintptr_t address = search->find(search->context, name).start;
    uint32_t value;
    return address && memory_read(search->memory, &value, address, sizeof value) == sizeof value
               ? value
               : 0;
}

static bool read_published(const struct runtime_search *search, struct node_published *published) {
    bool has_all = true;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        uint32_t value = value_of(search, variables[i].name);
        *(uint32_t *)((char *)published + variables[i].offset) = value;
        has_all &= value != 0 && value <= UINT16_MAX; // so that no type passes for a failed read
    }
    // At first, one object held both the instructions and what describes them.
    uint32_t stream = value_of(search, "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE");
    published->stream_type = stream ? stream : published->code_type;
    return has_all && stream <= UINT16_MAX;
}

// Compressed pointers and the sandbox each move some of these.
static bool is_confirmed(const struct runtime_search *search, const struct node_version *version) {
    enum { SCRIPT_TO_FLAGS = 16 };
    uint32_t header =
        value_of(search, "v8dbg_class_InstructionStream__instruction_start__uintptr_t");
    return value_of(search, "v8dbg_TaggedSize") == sizeof(uint64_t) &&
           value_of(search, "v8dbg_class_SharedFunctionInfo__flags__int") ==
               version->shared_script + (uint32_t)SCRIPT_TO_FLAGS &&
           (header ? header : value_of(search, "v8dbg_class_Code__instruction_start__uintptr_t")) ==
               version->stream_header;
}

// NULL when there is none.
static const char *problem_of(const struct runtime_search *search, uint32_t major, uint32_t minor,
                              struct node_layout *layout) {
    if (ARCH_ELF_MACHINE != EM_X86_64)
        return "can be read only on x86-64";
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        if (versions[i].major != major || versions[i].minor != minor)
            continue;
        layout->version = versions[i];
        return read_published(search, &layout->published) && is_confirmed(search, &versions[i])
                   ? NULL
                   : "was built with an unusual layout";
    }
    return "is not that of Node.js 18, 20, 22, 24 or 26";
}

enum runtime_verdict node_recognize(const struct runtime_search *search, struct node_layout *layout,
                                    struct runtime_facts *facts) {
    uint32_t major = value_of(search, "_ZN2v88internal7Version6major_E");
    if (major == 0)
        return RUNTIME_ABSENT;
    uint32_t minor = value_of(search, "_ZN2v88internal7Version6minor_E");
    *facts = (struct runtime_facts){.language = "JavaScript",
                                    .label_flags = LOG_LABEL_OF_RUNTIME | LOG_LABEL_OF_JAVASCRIPT};
    *layout = (struct node_layout){.module = search->module};
    const char *problem = problem_of(search, major, minor, layout);
    if (problem)
        snprintf(facts->problem, sizeof facts->problem, "V8 %u.%u %s", major, minor, problem);
    return problem ? RUNTIME_UNREADABLE : RUNTIME_READABLE;
}
