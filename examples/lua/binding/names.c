#include "names.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { DEFINITIONS = 127, NAME_BYTES = 64 };

// Searching the globals is slow, so the outcome is kept for each place that defines a function.
struct definition {
    const char *source;
    int line;
    const void *global; // the function, if a global holds it
    char name[NAME_BYTES];
};

static _Thread_local struct definition definitions[DEFINITIONS];

// For the function on top of the stack. Runs no metamethod and raises no error.
static void search_globals(lua_State *state, struct definition *definition) {
    int function = lua_gettop(state);
    lua_pushglobaltable(state);
    for (lua_pushnil(state); lua_next(state, function + 1); lua_pop(state, 1)) {
        if (lua_rawequal(state, function, -1) && lua_type(state, -2) == LUA_TSTRING) {
            definition->global = lua_topointer(state, function);
            snprintf(definition->name, NAME_BYTES, "%s", lua_tostring(state, -2));
            break;
        }
    }
    lua_settop(state, function);
}

static const struct definition *definition_of(lua_State *state, lua_Debug *function) {
    uintptr_t hash = (uintptr_t)function->source + (uintptr_t)function->linedefined;
    struct definition *known = &definitions[hash % DEFINITIONS];
    lua_getinfo(state, "f", function);
    if (known->source != function->source || known->line != function->linedefined ||
        (known->global && known->global != lua_topointer(state, -1))) {
        *known = (struct definition){.source = function->source, .line = function->linedefined};
        search_globals(state, known);
    }
    lua_pop(state, 1);
    return known;
}

// As snprintf would, which takes longer than all the rest of a hook.
static const char *place_of(const lua_Debug *function) {
    static _Thread_local char place[LUA_IDSIZE + sizeof ":2147483647"];
    char *start = place + sizeof place - 1;
    for (int line = function->linedefined; line > 0; line /= 10)
        *--start = (char)('0' + line % 10);
    *--start = ':';
    size_t length = strlen(function->short_src);
    return memcpy(start - length, function->short_src, length);
}

const char *name_of(lua_State *state, lua_Debug *function) {
    if (function->linedefined == 0 || !lua_checkstack(state, 4))
        return function->short_src;
    const struct definition *definition = definition_of(state, function);
    if (definition->global)
        return definition->name;
    lua_getinfo(state, "n", function);
    return function->name ? function->name : place_of(function);
}
