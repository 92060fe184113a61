// The one path that every kind of exec takes. Async-signal-safe.
#ifndef HOOKS_EXEC_H
#define HOOKS_EXEC_H

enum exec_kind { EXEC_PATH, EXEC_SEARCH, EXEC_DESCRIPTOR, EXEC_AT };

struct exec_call {
    enum exec_kind kind;
    int descriptor, flags;
    const char *path;
    char *const *arguments, *const *environment;
};

int exec_run(struct exec_call call);

#endif
