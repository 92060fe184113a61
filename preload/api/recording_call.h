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

// Whether a jump to this stack pointer leaves a call that was granted, as a signal handler's may.
bool recording_call_is_left_by(uintptr_t target);

#endif
