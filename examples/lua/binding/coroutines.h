// Lua does not tell which coroutine is running. So coroutine.resume, .wrap and .close are replaced
// by functions that behave alike, but switch through these calls.
#ifndef COROUTINES_H
#define COROUTINES_H

#include <lua.h>

struct coroutine_switches {
    int (*resume)(lua_State *coroutine, lua_State *from, int arguments, int *results);
    int (*reset)(lua_State *coroutine);
};

// `switches` must outlast the state.
void coroutines_install(lua_State *state, const struct coroutine_switches *switches);

#endif
