// Finds the native frames of Lua's interpreter loop, luaV_execute, below which Lua's functions
// belong. That function has no symbol, and its distance from a hook differs from build to build.
// So a probe script is run once, and afterwards a frame is found by one addition.
#ifndef INTERPRETER_H
#define INTERPRETER_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>

// Must have succeeded before any call below. Only the first call does any work.
bool interpreter_calibrate(void);

// The frame that runs the Lua function of which `event`, the hook's argument, reports the call.
const void *interpreter_of_call(const lua_Debug *event, bool is_variadic);

// The frame in which a yielded coroutine will go on, if the caller itself calls lua_resume.
const void *interpreter_of_resume(void);

// Stores the live frames between two stack addresses, innermost first, and returns their number.
size_t interpreters_between(const void *low, const void *high, const void **frames,
                            size_t capacity);

#endif
