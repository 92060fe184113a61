// Keeps libprof's stack of runtime frames equal to Lua's stack of calls.
//
// Calls and returns cannot just be counted, since errors, yields and tail calls end functions
// without a return. So each event drops whatever stands above the caller that Lua names for it.
#ifndef FRAMES_H
#define FRAMES_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>

// The main state, or a coroutine from its resume until it yields or ends.
struct run {
    lua_State *state;
    struct run *outer;       // the one that resumed it
    const void *stack;       // its native frames lie below this address
    const void *interpreter; // where a coroutine goes on after a yield; or NULL
    size_t first_call;       // the number of calls in the outer runs
};

// Pushes the functions that are running in `run` and in all outer runs.
void frames_create(struct run *run);
void frames_destroy(void);

// A run begins. One that is continued has the functions that were running at the last yield.
void frames_enter(struct run *run, bool is_continued);
void frames_leave(const struct run *run);

// For the innermost run: a hook's event, and the dropping of calls that have ended without one.
void frames_call(const struct run *run, lua_Debug *event);
void frames_return(const struct run *run);
void frames_trim(const struct run *run);

#endif
