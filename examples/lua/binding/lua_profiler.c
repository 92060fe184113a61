// Attaches a Lua state to libprof, and sets the hook of whichever coroutine is running.
//
// A script that never returns must poll too. A standing count hook would slow every instruction,
// whatever its count. So a timer's signal sets one for a single instruction: lua_sethook is the one
// call that Lua allows in a handler. The timer counts the thread's CPU time, and so ends no sleep.
#include "lua_profiler.h"

#include "coroutines.h"
#include "frames.h"
#include "interpreter.h"

#include <libprof.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id // older versions of glibc lack the name
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { POLL_PERIOD_NS = 10 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

// lua_sethook visits every running call. In a deep recursion polls must thin out, or they would
// take all the time.
enum { PERIOD_PER_COST = 100 };

static _Thread_local struct profiler {
    struct run main;
    _Atomic(struct run *) running; // NULL while detached; the signal handler reads it
    bool is_enabled;
    timer_t timer;
    pid_t timer_process; // a forked child has no timer
} profiler;

static void on_event(lua_State *state, lua_Debug *event);

// Release; pairs with the load in on_timer.
static void set_running(struct run *run) {
    atomic_store_explicit(&profiler.running, run, memory_order_release);
}

// A state has one hook. If the program uses it, as sandboxes do, it stays the program's.
static void set_hook(lua_State *state, int mask) {
    lua_Hook present = lua_gethook(state);
    if (!present || present == on_event)
        lua_sethook(state, on_event, mask, 1);
}

static void update_hook(lua_State *state) {
    int mask = profiler.is_enabled ? LUA_MASKCALL | LUA_MASKRET : 0;
    if (lua_gethookmask(state) != mask)
        set_hook(state, mask);
}

// debug.gethook, but for our hook, which a script could not give back to debug.sethook.
static int get_scripts_hook(lua_State *state) {
    lua_State *subject = lua_isthread(state, 1) ? lua_tothread(state, 1) : state;
    int count = lua_tocfunction(state, lua_upvalueindex(1))(state);
    if (lua_gethook(subject) != on_event)
        return count;
    lua_pushnil(state);
    return 1;
}

static void hide_hook(lua_State *state) {
    int top = lua_gettop(state);
    if (lua_getglobal(state, "debug") == LUA_TTABLE &&
        lua_getfield(state, -1, "gethook") == LUA_TFUNCTION && lua_iscfunction(state, -1) &&
        !lua_getupvalue(state, -1, 1)) {
        lua_pushcclosure(state, get_scripts_hook, 1);
        lua_setfield(state, -2, "gethook");
    }
    lua_settop(state, top);
}

static bool reports_calls(lua_State *state) {
    return lua_gethook(state) == on_event && (lua_gethookmask(state) & LUA_MASKCALL);
}

static int64_t cpu_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * SECOND_NS + now.tv_nsec;
}

static void set_timer(timer_t timer, int64_t delay_ns) {
    struct itimerspec once = {
        .it_value = {(time_t)(delay_ns / SECOND_NS), (long)(delay_ns % SECOND_NS)}};
    timer_settime(timer, 0, &once, NULL);
}

static void on_timer(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    // The address comes with the signal, since in a shared library finding it may allocate.
    const struct profiler *own = info->si_code == SI_TIMER ? info->si_value.sival_ptr : NULL;
    const struct run *run = own ? own->running : NULL;
    if (!run)
        return;
    int64_t start_ns = cpu_time_ns();
    set_hook(run->state, lua_gethookmask(run->state) | LUA_MASKCOUNT);
    set_timer(own->timer, POLL_PERIOD_NS + PERIOD_PER_COST * (cpu_time_ns() - start_ns));
}

static void on_event(lua_State *state, lua_Debug *event) {
    struct run *run = profiler.running;
    if (!run || run->state != state) {
        // A coroutine that inherited the hook, and was resumed behind our back.
        if (!profiler.is_enabled || event->event == LUA_HOOKCOUNT)
            update_hook(state);
    } else if (event->event == LUA_HOOKCOUNT || !profiler.is_enabled) {
        lua_profiler_poll();
    } else if (event->event == LUA_HOOKRET) {
        frames_return(run);
    } else {
        frames_call(run, event);
    }
}

static lua_State *running_state(void) {
    const struct run *run = profiler.running;
    return run->state;
}

// Coroutines that are not running get their hooks as they go on.
static void enable(void *context) {
    (void)context;
    profiler.is_enabled = true;
    frames_create(profiler.running);
    update_hook(running_state());
}

static void disable(void *context) {
    (void)context;
    profiler.is_enabled = false;
    update_hook(running_state());
    frames_destroy();
}

static int create_timer(void) {
    struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = LUA_PROFILER_SIGNAL,
                             .sigev_value.sival_ptr = &profiler};
    event.sigev_notify_thread_id = gettid();
    if (sigaction(LUA_PROFILER_SIGNAL, &action, NULL) != 0 ||
        timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &profiler.timer) != 0)
        return -errno;
    profiler.timer_process = getpid();
    return 0;
}

int lua_profiler_attach(lua_State *state) {
    static const struct prof_runtime callbacks = {enable, disable};
    static const struct coroutine_switches switches = {lua_profiler_resume, lua_profiler_reset};
    int error = prof_runtime_attach(&callbacks, state);
    if (error)
        return error;
    error = interpreter_calibrate() ? create_timer() : -ENOTSUP;
    if (error) {
        prof_runtime_detach();
        return error;
    }
    coroutines_install(state, &switches);
    hide_hook(state);
    profiler.main = (struct run){.state = state, .stack = (const void *)UINTPTR_MAX};
    set_running(&profiler.main);
    set_timer(profiler.timer, POLL_PERIOD_NS);
    lua_profiler_poll();
    return 0;
}

void lua_profiler_detach(void) {
    if (!profiler.running)
        return;
    prof_runtime_detach();
    set_running(NULL);
    set_hook(profiler.main.state, 0);
    if (profiler.timer_process == getpid())
        timer_delete(profiler.timer);
}

void lua_profiler_poll(void) {
    struct run *run = profiler.running;
    if (!run)
        return;
    // While the program had the hook, calls went unseen.
    if (prof_runtime_poll() && !reports_calls(run->state))
        frames_leave(run);
    update_hook(run->state);
    if (reports_calls(run->state))
        frames_trim(run);
}

static void enter(struct run *run, lua_State *coroutine, const void *interpreter) {
    *run = (struct run){
        .state = coroutine, .outer = profiler.running, .stack = run, .interpreter = interpreter};
    if (!run->outer)
        return;
    update_hook(coroutine);
    if (profiler.is_enabled)
        frames_enter(run,
                     interpreter && lua_status(coroutine) == LUA_YIELD && reports_calls(coroutine));
    set_running(run);
}

static void leave(const struct run *run) {
    set_running(run->outer);
    if (!run->outer)
        return;
    if (profiler.is_enabled)
        frames_leave(run);
    // The timer's request may have come too late for the coroutine.
    if (lua_gethookmask(run->state) & LUA_MASKCOUNT)
        lua_profiler_poll();
    update_hook(run->outer->state);
}

int lua_profiler_resume(lua_State *coroutine, lua_State *from, int arguments, int *results) {
    struct run run;
    enter(&run, coroutine, interpreter_of_resume());
    int status = lua_resume(coroutine, from, arguments, results);
    leave(&run);
    return status;
}

int lua_profiler_reset(lua_State *coroutine) {
    struct run run;
    enter(&run, coroutine, NULL);
    int status = lua_resetthread(coroutine);
    leave(&run);
    return status;
}
