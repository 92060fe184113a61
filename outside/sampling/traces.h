// The threads that are under ptrace at the moment, from the request for a stop to letting go.
//
// A thread is traced only for its sample. In between, its signals do not pass through us, and a
// debugger can attach. If we die, the kernel lets go of the thread, along with the signal that it
// may have stopped for. All calls must come from one thread, which must have no children.
#ifndef OUTSIDE_SAMPLING_TRACES_H
#define OUTSIDE_SAMPLING_TRACES_H

#include "outside/process/folder.h"
#include "outside/sampling/mending.h"

enum { MOST_TRACES = 256 };

struct trace {
    pid_t pid, tid;
    bool is_mending;
    struct mending mending;
};

struct traces {
    struct trace items[MOST_TRACES];
    size_t count;

    // Is shown each thread while it is stopped.
    void (*look)(void *context, const struct trace *trace, const struct stopped_thread *stopped,
                 bool has_cut_call);
    void *context;
};

// Whether we may trace the process: 0 or an errno value. It is not touched.
int traces_try(const struct folder *folder);

bool traces_hold(const struct traces *traces, pid_t tid);

// Asks the thread to stop. False when it cannot be traced.
bool traces_begin(struct traces *traces, pid_t pid, pid_t tid);

// Deals with the threads that have stopped or ended, of which SIGCHLD tells.
void traces_handle_news(struct traces *traces);

// Drops those that have ended without a word. A thread that is still ours stays in the count.
void traces_forget_ended(struct traces *traces);

// Has every thread stop soon, even if its call stays short.
void traces_give_up(struct traces *traces);

#endif
