#include "interpreter.h"

#include <lauxlib.h>
#include <libprof.h>
#include <pthread.h>
#include <stdint.h>
#include <unwind.h>

enum { PROBE_FRAMES = 24, NATIVE_FRAMES = 2048 };

// The probe's calls, in their order. A chunk is a variadic function.
enum { VARIADIC_CALL, FIXED_CALL, C_CALL, RESUMED_CALL, PROBE_CALLS };
static const char probe_script[] = "local yield, fixed = ..., function() end "
                                   "fixed() yield() fixed()";

// The native frames from the hook up to lua_resume, at one of those calls.
struct trace {
    uintptr_t event;
    size_t depth;
    void *code[PROBE_FRAMES];
    uintptr_t stack[PROBE_FRAMES];
};

static struct {
    uintptr_t top;
    size_t calls;
    struct trace traces[PROBE_CALLS];
} probe;

static void *interpreter_code;
static uintptr_t above_fixed_call, above_variadic_call, below_resume;

static void trace_call(lua_State *state, lua_Debug *event) {
    (void)state;
    if (probe.calls == PROBE_CALLS)
        return;
    struct trace *trace = &probe.traces[probe.calls++];
    trace->event = (uintptr_t)event;
    size_t found = prof_backtrace(trace->code, PROBE_FRAMES);
    for (; trace->depth < found; trace->depth++) {
        trace->stack[trace->depth] = (uintptr_t)prof_stack_address(trace->depth);
        if (trace->stack[trace->depth] > probe.top)
            break;
    }
}

static int yield(lua_State *state) { return lua_yield(state, 0); }

static void run_probe(lua_State *state) {
    lua_State *coroutine = lua_newthread(state);
    if (luaL_loadstring(coroutine, probe_script) != LUA_OK)
        return;
    lua_pushcfunction(coroutine, yield);
    lua_sethook(coroutine, trace_call, LUA_MASKCALL, 0);
    probe.top = (uintptr_t)interpreter_of_resume();
    int results;
    if (lua_resume(coroutine, state, 1, &results) == LUA_YIELD)
        lua_resume(coroutine, state, 0, &results);
}

// Seen from the root, the ways to a Lua function and to a C function part in the interpreter.
static void *find_interpreter(const struct trace *one, const struct trace *other) {
    for (size_t i = one->depth, j = other->depth; i-- > 0 && j-- > 0;)
        if (one->code[i] != other->code[j])
            return _Unwind_FindEnclosingFunction(one->code[i]);
    return NULL;
}

static bool is_interpreter(void *return_address) {
    return _Unwind_FindEnclosingFunction(return_address) == interpreter_code;
}

static uintptr_t interpreter_in(const struct trace *trace) {
    for (size_t i = 0; i < trace->depth; i++)
        if (is_interpreter(trace->code[i]))
            return trace->stack[i];
    return 0;
}

static void calibrate(void) {
    lua_State *state = luaL_newstate();
    if (!state)
        return;
    run_probe(state);
    lua_close(state);

    const struct trace *traces = probe.traces;
    interpreter_code = find_interpreter(&traces[FIXED_CALL], &traces[C_CALL]);
    uintptr_t frame = interpreter_in(&traces[FIXED_CALL]);
    uintptr_t resumed_frame = interpreter_in(&traces[RESUMED_CALL]);
    if (!frame || !resumed_frame)
        interpreter_code = NULL;
    above_fixed_call = frame - traces[FIXED_CALL].event;
    above_variadic_call = frame - traces[VARIADIC_CALL].event;
    below_resume = probe.top - resumed_frame;
}

bool interpreter_calibrate(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, calibrate);
    return interpreter_code != NULL;
}

// The event is a local variable of the function that calls hooks.
const void *interpreter_of_call(const lua_Debug *event, bool is_variadic) {
    return (const void *)((uintptr_t)event +
                          (is_variadic ? above_variadic_call : above_fixed_call));
}

// Its frame begins where that of lua_resume will.
__attribute__((noinline)) const void *interpreter_of_resume(void) {
    return (const void *)((uintptr_t)__builtin_frame_address(0) - below_resume);
}

size_t interpreters_between(const void *low, const void *high, const void **frames,
                            size_t capacity) {
    void *code[NATIVE_FRAMES];
    size_t depth = prof_backtrace(code, NATIVE_FRAMES), count = 0;
    for (size_t i = 0; i < depth && count < capacity; i++) {
        const void *frame = is_interpreter(code[i]) ? prof_stack_address(i) : NULL;
        if ((uintptr_t)frame > (uintptr_t)high)
            break;
        if ((uintptr_t)frame > (uintptr_t)low)
            frames[count++] = frame;
    }
    return count;
}
