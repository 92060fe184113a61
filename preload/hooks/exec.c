// Hooks on starting a program and on ending this one.
#include "hooks/exec.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/environment.h"
#include "process/endings.h"
#include "process/forks.h"
#include "process/run.h"
#include "sampler/next.h"

static int call_next(const struct exec_call *call) {
    switch (call->kind) {
    case EXEC_SEARCH:
        return NEXT(execvpe)(call->path, call->arguments, call->environment);
    case EXEC_DESCRIPTOR:
        return NEXT(fexecve)(call->descriptor, call->arguments, call->environment);
    case EXEC_AT:
        if (!next_exists(NEXT_execveat)) // in musl and an older glibc, whose programs use `syscall`
            return (int)NEXT(syscall)(SYS_execveat, call->descriptor, call->path, call->arguments,
                                      call->environment, call->flags);
        return NEXT(execveat)(call->descriptor, call->path, call->arguments, call->environment,
                              call->flags);
    default:
        return NEXT(execve)(call->path, call->arguments, call->environment);
    }
}

int exec_run(struct exec_call call) {
    struct exec_attempt attempt = endings_before_exec(call.environment);
    char *room[attempt.run_entry ? environment_room(call.environment) : 1];
    if (attempt.run_entry)
        call.environment = environment_with(call.environment, attempt.run_entry, room);
    int result = call_next(&call);
    endings_after_failed_exec(attempt);
    return result;
}

static int exec_path(enum exec_kind kind, const char *path, char *const *arguments,
                     char *const *environment) {
    return exec_run((struct exec_call){kind, -1, 0, path, arguments, environment});
}

EXPORT int execve(const char *path, char *const *arguments, char *const *environment) {
    return exec_path(EXEC_PATH, path, arguments, environment);
}

EXPORT int execv(const char *path, char *const *arguments) {
    return exec_path(EXEC_PATH, path, arguments, environ);
}

EXPORT int execvpe(const char *file, char *const *arguments, char *const *environment) {
    return exec_path(EXEC_SEARCH, file, arguments, environment);
}

EXPORT int execvp(const char *file, char *const *arguments) {
    return exec_path(EXEC_SEARCH, file, arguments, environ);
}

EXPORT int fexecve(int descriptor, char *const *arguments, char *const *environment) {
    return exec_run((struct exec_call){EXEC_DESCRIPTOR, descriptor, 0, "", arguments, environment});
}

EXPORT int execveat(int folder, const char *path, char *const *arguments, char *const *environment,
                    int flags) {
    return exec_run((struct exec_call){EXEC_AT, folder, flags, path, arguments, environment});
}

static int exec_list(enum exec_kind kind, const char *path, const char *first, va_list rest,
                     bool has_environment) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec_path(kind, path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, kind, has_environment)                     \
    EXPORT int name(const char *path, const char *first, ...) {           \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(kind, path, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }

DEFINE_EXEC_LIST(execl, EXEC_PATH, false)
DEFINE_EXEC_LIST(execle, EXEC_PATH, true)
DEFINE_EXEC_LIST(execlp, EXEC_SEARCH, false)

static int spawn(__typeof__(&posix_spawn) next, pid_t *child, const char *path,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const *arguments, char *const *environment) {
    char *run_entry = run_entry_for_child(environment);
    char *room[run_entry ? environment_room(environment) : 1];
    if (run_entry)
        environment = environment_with(environment, run_entry, room);
    struct inheritance inheritance = sampler_before_spawn();
    int error = next(child, path, actions, attributes, arguments, environment);
    sampler_take_back(inheritance);
    return error;
}

EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const *arguments,
                       char *const *environment) {
    return spawn(NEXT(posix_spawn), child, path, actions, attributes, arguments, environment);
}

EXPORT int posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *arguments,
                        char *const *environment) {
    return spawn(NEXT(posix_spawnp), child, file, actions, attributes, arguments, environment);
}

// Since glibc 2.39. They differ from the two above only in what they store in `child`.
#define DEFINE_PIDFD_SPAWN(name)                                                             \
    EXPORT __typeof__(posix_spawn) hook_##name __asm__(#name);                               \
    int hook_##name(int *child, const char *path, const posix_spawn_file_actions_t *actions, \
                    const posix_spawnattr_t *attributes, char *const *arguments,             \
                    char *const *environment) {                                              \
        return next_exists(NEXT_##name)                                                      \
                   ? spawn((__typeof__(&posix_spawn))next_address(NEXT_##name), child, path, \
                           actions, attributes, arguments, environment)                      \
                   : ENOSYS;                                                                 \
    }

DEFINE_PIDFD_SPAWN(pidfd_spawn)
DEFINE_PIDFD_SPAWN(pidfd_spawnp)

EXPORT int system(const char *command) {
    struct inheritance inheritance = sampler_before_spawn();
    int status = NEXT(system)(command);
    sampler_take_back(inheritance);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode) {
    struct inheritance inheritance = sampler_before_spawn();
    FILE *stream = NEXT(popen)(command, mode);
    sampler_take_back(inheritance);
    return stream;
}

EXPORT int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                             void *module) {
    forks_follow();
    return NEXT(__register_atfork)(before, in_parent, in_child, module);
}

// libc ends the parent by an _exit that no hook sees.
EXPORT int daemon(int keeps_folder, int keeps_streams) {
    forks_expect_parent_exit(true);
    int result = NEXT(daemon)(keeps_folder, keeps_streams);
    forks_expect_parent_exit(false);
    endings_reopen(); // in case it was the fork that failed
    return result;
}

EXPORT void _exit(int status) {
    endings_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) { _exit(status); }
