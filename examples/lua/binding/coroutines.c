#include "coroutines.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>

#define SWITCHES lua_upvalueindex(1)
#define WRAPPED lua_upvalueindex(2)

static const struct coroutine_switches *switches_of(lua_State *state) {
    return lua_touserdata(state, SWITCHES);
}

static lua_State *coroutine_argument(lua_State *state) {
    luaL_checktype(state, 1, LUA_TTHREAD);
    return lua_tothread(state, 1);
}

static bool is_error(int status) { return status != LUA_OK && status != LUA_YIELD; }

// Exchanges all values above the first `kept` for the coroutine's results, or for an error.
static bool exchange(lua_State *state, lua_State *coroutine, int kept) {
    int count = lua_gettop(state) - kept;
    if (!lua_checkstack(coroutine, count)) {
        lua_settop(state, kept);
        lua_pushliteral(state, "too many arguments to resume");
        return false;
    }
    lua_xmove(state, coroutine, count);
    bool has_failed = is_error(switches_of(state)->resume(coroutine, state, count, &count));
    if (!has_failed && !lua_checkstack(state, count + 1)) {
        lua_pop(coroutine, count);
        lua_pushliteral(state, "too many results to resume");
        return false;
    }
    lua_xmove(coroutine, state, has_failed ? 1 : count);
    return !has_failed;
}

static int resume_coroutine(lua_State *state) {
    lua_pushboolean(state, exchange(state, coroutine_argument(state), 1));
    lua_replace(state, 1);
    return lua_gettop(state);
}

static int resume_wrapped(lua_State *state) {
    lua_State *coroutine = lua_tothread(state, WRAPPED);
    if (exchange(state, coroutine, 0))
        return lua_gettop(state);
    int status = lua_status(coroutine);
    if (is_error(status)) {
        status = switches_of(state)->reset(coroutine);
        lua_xmove(coroutine, state, 1);
    }
    if (status != LUA_ERRMEM && lua_type(state, -1) == LUA_TSTRING) {
        luaL_where(state, 1);
        lua_rotate(state, -2, 1);
        lua_concat(state, 2);
    }
    return lua_error(state);
}

static int wrap_function(lua_State *state) {
    luaL_checktype(state, 1, LUA_TFUNCTION);
    lua_pushvalue(state, SWITCHES);
    lua_State *coroutine = lua_newthread(state);
    lua_pushvalue(state, 1);
    lua_xmove(state, coroutine, 1);
    lua_pushcclosure(state, resume_wrapped, 2);
    return 1;
}

static int close_coroutine(lua_State *state) {
    lua_State *coroutine = coroutine_argument(state);
    lua_Debug innermost;
    if (lua_status(coroutine) == LUA_OK && lua_getstack(coroutine, 0, &innermost))
        return luaL_error(state, "cannot close a %s coroutine",
                          coroutine == state ? "running" : "normal");
    bool has_failed = switches_of(state)->reset(coroutine) != LUA_OK;
    lua_pushboolean(state, !has_failed);
    lua_xmove(coroutine, state, has_failed);
    return 1 + has_failed;
}

void coroutines_install(lua_State *state, const struct coroutine_switches *switches) {
    static const luaL_Reg functions[] = {{"resume", resume_coroutine},
                                         {"wrap", wrap_function},
                                         {"close", close_coroutine},
                                         {NULL, NULL}};
    if (lua_getglobal(state, LUA_COLIBNAME) == LUA_TTABLE) {
        lua_pushlightuserdata(state, (void *)switches);
        luaL_setfuncs(state, functions, 1);
    }
    lua_pop(state, 1);
}
