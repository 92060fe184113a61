// Runs each script on a thread and in a Lua state of its own, and prints what it returns.
//
//   prof-run -- build/examples/lua-threads examples/lua/*.lua
#include "binding/lua_profiler.h"

#include <lauxlib.h>
#include <libprof.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job {
    const char *path;
    pthread_t thread;
    char *result;
    bool has_failed;
};

// host.hash(rounds): native work below a Lua function.
static int host_hash(lua_State *state) {
    uint32_t hash = 1;
    for (lua_Integer rounds = luaL_checkinteger(state, 1); rounds > 0; rounds--)
        hash = (hash ^ hash >> 15) * 2654435761U;
    lua_pushinteger(state, hash);
    return 1;
}

// host.count_successes(times, action): calls back into Lua, and survives errors.
static int host_count_successes(lua_State *state) {
    lua_Integer times = luaL_checkinteger(state, 1), successes = 0;
    for (lua_Integer i = 1; i <= times; i++) {
        lua_settop(state, 2);
        lua_pushvalue(state, 2);
        lua_pushinteger(state, i);
        if (lua_pcall(state, 1, 0, 0) == LUA_OK) {
            successes++;
        } else {
            lua_profiler_poll();
            prof_marker("failure", lua_tostring(state, -1), PROF_WITH_STACK);
        }
    }
    lua_pushinteger(state, successes);
    return 1;
}

// host.mark(name, text): a marker, whose stack holds the Lua functions too.
static int host_mark(lua_State *state) {
    prof_marker(luaL_checkstring(state, 1), luaL_optstring(state, 2, NULL), PROF_WITH_STACK);
    return 0;
}

// host.start(options) and host.stop(): true when they took effect.
static int host_start(lua_State *state) {
    lua_pushboolean(state, prof_start(luaL_optstring(state, 1, NULL)) == 0);
    return 1;
}

static int host_stop(lua_State *state) {
    lua_pushboolean(state, prof_stop() == 0);
    return 1;
}

static const luaL_Reg host_functions[] = {
    {"hash", host_hash}, {"count_successes", host_count_successes},
    {"mark", host_mark}, {"start", host_start},
    {"stop", host_stop}, {NULL, NULL}};

static void *run_job(void *argument) {
    struct job *job = argument;
    char name[16];
    snprintf(name, sizeof name, "%s", basename(job->path));
    pthread_setname_np(pthread_self(), name);

    lua_State *state = luaL_newstate();
    if (!state)
        abort();
    luaL_openlibs(state);
    luaL_newlib(state, host_functions);
    lua_setglobal(state, "host");

    int error = lua_profiler_attach(state);
    if (error && error != -ENOSYS)
        fprintf(stderr, "%s: Lua's functions will not be shown: %s\n", name, strerror(-error));
    job->has_failed = luaL_loadfile(state, job->path) || lua_pcall(state, 0, 1, 0);
    lua_profiler_detach();

    job->result = strdup(lua_isstring(state, -1) ? lua_tostring(state, -1) : "");
    lua_close(state);
    return NULL;
}

int main(int count, char **arguments) {
    if (count < 2) {
        fprintf(stderr, "usage: %s SCRIPT...\n", arguments[0]);
        return 2;
    }
    struct job jobs[count];
    for (int i = 1; i < count; i++) {
        jobs[i] = (struct job){.path = arguments[i]};
        if (pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]) != 0)
            abort();
    }
    bool has_failed = false;
    for (int i = 1; i < count; i++) {
        pthread_join(jobs[i].thread, NULL);
        fprintf(jobs[i].has_failed ? stderr : stdout, "%s: %s\n", jobs[i].path, jobs[i].result);
        has_failed |= jobs[i].has_failed;
        free(jobs[i].result);
    }
    return has_failed;
}
