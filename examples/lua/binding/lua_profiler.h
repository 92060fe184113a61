// Shows Lua 5.4's functions among the native frames of a profile. Copy this folder to use it.
// Without the preload it changes nothing. Every call concerns the calling thread alone.
#ifndef LUA_PROFILER_H
#define LUA_PROFILER_H

#include <lua.h>
#include <signal.h>

// The program must leave this signal to the binding, and unblocked.
#ifndef LUA_PROFILER_SIGNAL
#define LUA_PROFILER_SIGNAL (SIGRTMIN + 4)
#endif

// Call it after luaL_openlibs and before any script runs. Returns 0 or a negative errno value.
int lua_profiler_attach(lua_State *state);

// Call it before lua_close and before the thread ends, when no script is running.
void lua_profiler_detach(void);

// Notices a start or a stop at once; a running script does so by itself after about 10 ms.
// Call it after a failed lua_pcall too, because Lua tells no hook that an error ended functions.
void lua_profiler_poll(void);

// Use it in place of lua_resume, or the coroutine's functions are not shown.
int lua_profiler_resume(lua_State *coroutine, lua_State *from, int arguments, int *results);

// The same for lua_resetthread.
int lua_profiler_reset(lua_State *coroutine);

#endif
