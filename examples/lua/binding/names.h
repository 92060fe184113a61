// A Lua function has no name of its own. It is given that of the global that holds it, or else the
// one by which it was called, or else FILE:LINE.
#ifndef NAMES_H
#define NAMES_H

#include <lua.h>

// `function` has been filled in by lua_getinfo with "S". The name lasts until the next call.
const char *name_of(lua_State *state, lua_Debug *function);

#endif
