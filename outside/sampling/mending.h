// Lets a thread finish a call that a stop has cut short, so that the program never learns of it.
//
// The thread makes further calls for the rest, by the same instruction, and is then given their
// sum as the result. Only registers change. It stays traced meanwhile, since without us it would
// take the last call's count for the whole.
#ifndef OUTSIDE_SAMPLING_MENDING_H
#define OUTSIDE_SAMPLING_MENDING_H

#include "outside/sampling/cut_calls.h"

struct mending {
    struct stopped_thread cut;
    enum cut_kind kind;
    size_t done;
    bool is_in_call;
    bool must_end; // with the bytes that have been moved
};

// `status` is that of the stop, as waitid gives it; the thread must have PTRACE_O_TRACESYSGOOD.
// Both return true when the thread runs on and will stop again, and false when it is to be let go.
bool mending_begin(struct mending *mending, pid_t tid, const struct stopped_thread *cut,
                   enum cut_kind kind, int status);
bool mending_advance(struct mending *mending, pid_t tid, int status);

// Has the thread stop soon, for the last time.
void mending_give_up(struct mending *mending, pid_t tid);

// The signal that the thread is to get when it goes on from such a stop, or 0.
int mending_signal_of(int status);

#endif
