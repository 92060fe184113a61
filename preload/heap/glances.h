// Tells a Python thread's stack from others without a system call, while every allocation is
// recorded. A read through the kernel would take many times as long as the rest of the event.
//
// Such a *glance* follows the interpreter's pointers itself, so nothing may be unmapped under it.
// The thread holds the GIL, which keeps its frames alive; see common/runtimes/python/glance.h. It
// also has the turn, for which every free and every munmap waits. That leaves the thread's state,
// in which a glance begins: it is watched from a read that has found it in use until its free.
// The main thread's is never freed, but goes with its library, so any unload ends all watches.
#ifndef HEAP_GLANCES_H
#define HEAP_GLANCES_H

#include "common/runtimes/runtimes.h"

// The function is called with the turn, and sees to it that a block's free will be noted here.
void glances_open(void (*expect_free)(uintptr_t block));

// The next three are for a thread that has the turn, and has been traced to its root through the
// interpreter's module. So it is in no signal handler, and the module stays loaded.

// A hash of the calling thread's frames, or 0 when they must be read. `epoch` is that of the
// trace, which every unload changes.
uint64_t glances_take(const struct runtime *runtime, uint32_t epoch);

// Straight after a glance that gave a hash, the frames may be read in place with these.
struct tried_pages *glances_pages(void);

// After a read that has found frames. Later glances may then do.
void glances_prepare(const struct runtime *runtime);

// Whether a munmap must wait for the turn.
bool glances_are_taken(void);

// Before the wait for the turn, with which a block is freed.
void glances_note_free(uintptr_t block);

// Pages may have become unreadable.
void glances_forget_pages(void);

// Frees may have passed unseen.
void glances_forget_blocks(void);

#endif
