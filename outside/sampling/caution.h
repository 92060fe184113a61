// Says which threads are better not stopped.
//
// Nothing shows which call a running thread is in, so one that has lately made calls that a stop
// would cut short is left alone. That keeps mending.h for the rare surprise.
//
// The kernel does not drop an ignored signal that is addressed to a traced thread. It wakes another
// thread for it, and some waits then end with EINTR. A process's signals are addressed to its first
// thread, and the end of a child to the thread that started it.
//
// LeakSanitizer traces all threads at the end. It skips one that is traced already, and then
// reports that thread's memory as leaked.
#ifndef OUTSIDE_SAMPLING_CAUTION_H
#define OUTSIDE_SAMPLING_CAUTION_H

#include "outside/process/remote.h"

enum verdict { VERDICT_NOT_RUNNING, VERDICT_SPARE, VERDICT_STOP };

// For a thread that has run since the last look. Whether it runs is read last of all. `is_optional`
// says that the thread has samples without a stop too.
enum verdict caution_judge(struct remote *remote, struct thread *thread, bool is_optional);

// A stop counts as a sleep, and one that has cut a call short earns the thread a rest.
void caution_note_stop(struct remote *remote, struct thread *thread, bool has_cut_call);

#endif
