// Turns captures into the log's samples.
#ifndef WORKER_SAMPLES_H
#define WORKER_SAMPLES_H

#include "channel/capture.h"
#include "channel/slots.h"
#include "libprof/log_format.h"

// What becomes of the frames of libprof.so at the leaf.
enum own_frames { OWN_FRAMES_KEPT, OWN_FRAMES_DROPPED };

// Unwinds a capture and defines its stack. `known_registers` has a bit for each that holds a value.
struct logged_stack samples_unwind(struct slot *slot, const struct capture *capture,
                                   uint32_t known_registers, enum own_frames own);

void samples_log(uint32_t thread, uint64_t monotonic_ns, struct logged_stack stack,
                 uint64_t weight_ns, enum log_state state, enum log_clock clock);

#endif
