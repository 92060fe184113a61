#include "api/recording_call.h"

#include "sampler/signal/handler.h"

enum call_permit recording_call_begin(void) {
    struct slot *slot = this_thread.slot;
    if (!channel_is_recording(&channel))
        return CALL_UNWANTED;
    if (!slot || atomic_exchange(&slot->is_in_call, true))
        return CALL_IMPOSSIBLE;
    if (channel_is_recording(&channel) && handler_admits_thread())
        return CALL_GRANTED;
    recording_call_end();
    return CALL_UNWANTED;
}

void recording_call_end(void) {
    atomic_store_explicit(&this_thread.slot->is_in_call, false, memory_order_release);
}
