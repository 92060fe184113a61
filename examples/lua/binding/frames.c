#include "frames.h"

#include "interpreter.h"
#include "names.h"

#include <libprof.h>
#include <stdlib.h>
#include <string.h>

// lua_getstack takes time in proportion to the level, so no more than these are read at once.
enum { LEVELS = 200 };

// A call of a Lua function, or of a C function, whose own native frame shows it.
struct call {
    const void *identity; // Lua's record of the call, which is only compared
    size_t depth;         // libprof's, with this call
};

static _Thread_local struct {
    struct call *items;
    size_t count, capacity;
} calls;

static bool is_lua(const lua_Debug *function) { return function->what[0] != 'C'; }

static void keep(size_t count) {
    calls.count = count;
    prof_runtime_pop_to(count ? calls.items[count - 1].depth : 0);
}

static bool make_room(void) {
    if (calls.count < calls.capacity)
        return true;
    size_t capacity = 2 * calls.capacity + 64;
    struct call *items = realloc(calls.items, capacity * sizeof *items);
    if (items) {
        calls.items = items;
        calls.capacity = capacity;
    }
    return items != NULL;
}

static void push(lua_State *state, lua_Debug *function, const void *interpreter) {
    if (!make_room())
        return;
    if (is_lua(function))
        prof_runtime_push(name_of(state, function),
                          function->source[0] == '@' ? function->source + 1 : function->short_src,
                          (unsigned)function->linedefined, interpreter);
    calls.items[calls.count++] = (struct call){function->i_ci, prof_runtime_depth()};
}

// Whether a Lua function has an interpreter frame of its own, or shares its caller's.
static bool begins_interpreter(lua_State *state, int level) {
    lua_Debug function, caller;
    if (!lua_getstack(state, level + 1, &caller) || !lua_getstack(state, level, &function))
        return true;
    lua_getinfo(state, "S", &caller);
    lua_getinfo(state, "n", &function);
    return !is_lua(&caller) || strcmp(function.namewhat, "metamethod") == 0 ||
           strcmp(function.namewhat, "for iterator") == 0;
}

// Deals the run's functions out to interpreter frames, from the innermost. The last frame takes
// the rest: those functions lost theirs in a yield.
static void push_running(const struct run *run, const void *const *interpreters, size_t count) {
    const void *places[LEVELS];
    lua_Debug function;
    int levels = 0;
    for (size_t next = 0; levels < LEVELS && lua_getstack(run->state, levels, &function);) {
        places[levels] = interpreters[next];
        if (next + 1 < count && lua_getinfo(run->state, "S", &function) && is_lua(&function))
            next += begins_interpreter(run->state, levels);
        levels++;
    }
    if (levels == LEVELS && lua_getstack(run->state, LEVELS, &function) && make_room()) {
        prof_runtime_push("[outer Lua functions]", NULL, 0, places[LEVELS - 1]);
        calls.items[calls.count++] = (struct call){NULL, prof_runtime_depth()};
    }
    while (levels-- > 0) {
        lua_getstack(run->state, levels, &function);
        lua_getinfo(run->state, "S", &function);
        push(run->state, &function, places[levels]);
    }
}

static void read_anew(const struct run *run, const void *inner_stack) {
    const void *interpreters[LEVELS] = {run->stack};
    size_t count = interpreters_between(inner_stack, run->stack, interpreters, LEVELS);
    keep(run->first_call);
    push_running(run, interpreters, count);
}

// Drops all above the call at that level. False when that call is not known.
static bool return_to(const struct run *run, int level) {
    lua_Debug function;
    size_t count = run->first_call;
    if (lua_getstack(run->state, level, &function)) {
        count = calls.count;
        while (count > run->first_call && calls.items[count - 1].identity != function.i_ci)
            count--;
        if (count == run->first_call)
            return false;
    }
    if (count < calls.count)
        keep(count);
    return true;
}

static void create_from(struct run *run, const void *inner_stack) {
    if (run->outer)
        create_from(run->outer, run->stack);
    run->first_call = calls.count;
    read_anew(run, inner_stack);
}

void frames_create(struct run *run) { create_from(run, NULL); }

void frames_destroy(void) {
    free(calls.items);
    memset(&calls, 0, sizeof calls);
}

void frames_enter(struct run *run, const void *interpreter) {
    run->first_call = calls.count;
    if (interpreter)
        push_running(run, &interpreter, 1);
}

void frames_leave(const struct run *run) { keep(run->first_call); }

void frames_call(struct run *run, lua_Debug *event) {
    if (return_to(run, 1)) {
        lua_getinfo(run->state, "Su", event);
        push(run->state, event, interpreter_of_call(event, event->isvararg));
    } else {
        read_anew(run, NULL);
    }
}

void frames_return(struct run *run) {
    if (!return_to(run, 1)) {
        read_anew(run, NULL);
        return_to(run, 1);
    }
}

void frames_trim(struct run *run) {
    if (!return_to(run, 0))
        read_anew(run, NULL);
}
