// Brackets the work that an API call does for a recording.
#ifndef API_RECORDING_CALL_H
#define API_RECORDING_CALL_H

#include "sampler/signal/state.h"

enum call_permit {
    CALL_UNWANTED,   // nothing is recorded, or not this thread
    CALL_IMPOSSIBLE, // the thread has no slot, or this interrupts another call
    CALL_GRANTED,    // the recording waits for recording_call_end before it changes anything
};

enum call_permit recording_call_begin(void);
void recording_call_end(void);

// A signal handler may jump out of a call, to this stack pointer.
void recording_call_before_jump(uintptr_t target);

#endif
