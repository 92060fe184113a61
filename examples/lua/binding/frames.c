#include "frames.h"

#include "interpreter.h"
#include "names.h"

#include <libprof.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// lua_getstack takes time in proportion to the level, so no more than these are read at once.
enum { LEVELS = 200 };

#define UNKNOWN SIZE_MAX

// A call of a Lua function, or of a C function, whose own native frame shows it.
struct call {
    const void *identity; // Lua's record of the call, which is only compared
    size_t depth;         // libprof's, with this call
    bool has_caught;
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
    calls.items[calls.count++] = (struct call){function->i_ci, prof_runtime_depth(), false};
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

// Deals the run's functions out to `count` interpreter frames, which are given innermost first.
// With too few, the outermost takes the rest: those functions lost theirs in a yield or an error.
// With too many, a tail call has hidden a beginning. Then the innermost stay unused, so that each
// function stands in a frame that outlives it.
static void push_running(const struct run *run, const void *const *interpreters, size_t count) {
    size_t ranks[LEVELS], next = 0, needed = 0;
    lua_Debug function;
    int levels = 0;
    for (; levels < LEVELS && lua_getstack(run->state, levels, &function); levels++) {
        ranks[levels] = next;
        if (count > 1 && lua_getinfo(run->state, "S", &function) && is_lua(&function)) {
            needed = next + 1;
            next += begins_interpreter(run->state, levels);
        }
    }
    size_t unused = count - MIN(MAX(needed, 1), count);
    if (levels == LEVELS && lua_getstack(run->state, LEVELS, &function) && make_room()) {
        prof_runtime_push("[outer Lua functions]", NULL, 0, interpreters[count - 1]);
        calls.items[calls.count++] = (struct call){NULL, prof_runtime_depth(), false};
    }
    while (levels-- > 0) {
        lua_getstack(run->state, levels, &function);
        lua_getinfo(run->state, "S", &function);
        push(run->state, &function, interpreters[MIN(unused + ranks[levels], count - 1)]);
    }
}

static void read_anew(const struct run *run, const void *inner_stack) {
    const void *interpreters[LEVELS] = {run->interpreter};
    size_t count = interpreters_between(inner_stack, run->stack, interpreters, LEVELS);
    keep(run->first_call);
    push_running(run, interpreters, MAX(count, 1));
}

// The number of calls up to and with the one at that level, or UNKNOWN.
static size_t count_through(const struct run *run, int level) {
    lua_Debug function;
    if (!lua_getstack(run->state, level, &function))
        return run->first_call;
    for (size_t count = calls.count; count > run->first_call; count--)
        if (calls.items[count - 1].identity == function.i_ci)
            return count;
    return UNKNOWN;
}

// Drops the calls above that many, which only an error can have ended.
static void drop_failed(const struct run *run, size_t count) {
    if (count == calls.count)
        return;
    keep(count);
    if (count > run->first_call)
        calls.items[count - 1].has_caught = true;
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

void frames_enter(struct run *run, bool is_continued) {
    run->first_call = calls.count;
    if (is_continued)
        push_running(run, &run->interpreter, 1);
}

void frames_leave(const struct run *run) { keep(run->first_call); }

void frames_call(const struct run *run, lua_Debug *event) {
    size_t count = count_through(run, 1);
    if (count == UNKNOWN) {
        read_anew(run, NULL);
        return;
    }
    if (event->event == LUA_HOOKTAILCALL)
        keep(count);
    else
        drop_failed(run, count);
    lua_getinfo(run->state, "Su", event);
    push(run->state, event, interpreter_of_call(event, event->isvararg));
}

// In a coroutine, an error that pcall catches takes away all native frames, as a yield does.
static bool may_have_moved(const struct run *run, size_t callers) {
    return run->interpreter && callers < calls.count &&
           (callers + 1 < calls.count || calls.items[callers].has_caught);
}

void frames_return(const struct run *run) {
    size_t count = count_through(run, 1);
    if (count == UNKNOWN || may_have_moved(run, count)) {
        read_anew(run, NULL);
        count = count_through(run, 1);
    }
    if (count < calls.count)
        keep(count);
}

void frames_trim(const struct run *run) {
    size_t count = count_through(run, 0);
    if (count == UNKNOWN)
        read_anew(run, NULL);
    else
        drop_failed(run, count);
}
