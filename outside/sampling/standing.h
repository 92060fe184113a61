// Tells whether a thread that could run really was running when we woke.
//
// The places where a thread waits for a CPU are not where it uses one: most are the calls that it
// has just been woken from. But we may have taken its CPU ourselves, and then it stands just where
// it was.
#ifndef OUTSIDE_SAMPLING_STANDING_H
#define OUTSIDE_SAMPLING_STANDING_H

#include "outside/process/threads.h"

enum standing {
    STANDING_RUNNING,  // or the kernel does not say
    STANDING_GAVE_WAY, // to us, but at a moment of its own, as when it woke another thread
    STANDING_QUEUED,
};

// Zeroed, it is ready for use.
struct waking {
    uint64_t at_ns;        // monotonic
    uint64_t scheduler_ns; // when we got our CPU, on that CPU's own clock; or 0
    bool is_punctual;
    uint64_t asked_ns; // when a standing was last asked for
};

// Asks the kernel to let the calling thread run as soon as it wakes.
void standing_ask_for_priority(void);

// To be called at once, when the timer that was set for `due_ns` has run out.
void standing_note_waking(struct waking *waking, uint64_t due_ns);

// The thread's clock must have just been read.
enum standing standing_of(const struct threads *threads, struct thread *thread,
                          struct waking *waking);

#endif
