// Keeps libprof's stack of runtime frames equal to Lua's stack of calls.
//
// Calls and returns cannot just be counted, since errors, yields and tail calls end functions
// without a return. So each event drops whatever stands above the caller that Lua names for it.
#ifndef FRAMES_H
#define FRAMES_H

#include <lua.h>
#include <stddef.h>

// The main state, or a coroutine from its resume until it yields or ends.
struct run {
    lua_State *state;
    struct run *outer; // the one that resumed it
    const void *stack; // its native frames lie below this address
    size_t first_call; // the number of calls in the outer runs
};

// Pushes the functions that are running in `run` and in all outer runs.
void frames_create(struct run *run);
void frames_destroy(void);

// A run begins. Functions that an earlier run has left in the coroutine go below `interpreter`,
// unless that is NULL.
void frames_enter(struct run *run, const void *interpreter);
void frames_leave(const struct run *run);

// For the innermost run: a hook's event, and the dropping of calls that have ended without one.
void frames_call(struct run *run, lua_Debug *event);
void frames_return(struct run *run);
void frames_trim(struct run *run);

#endif
