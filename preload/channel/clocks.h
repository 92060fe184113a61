// A thread's clocks, which raise SIGPROF on it.
//
// Any thread may start or stop any slot's clocks, without a lock. Whoever starts one publishes it
// in the slot and then checks that it is still wanted. Whoever wants them stopped first makes
// clocks_are_wanted false and then takes what is published. So one of the two always stops it.
// All of it is safe in signal context.
#ifndef CHANNEL_CLOCKS_H
#define CHANNEL_CLOCKS_H

#include "channel/channel.h"

bool clocks_are_wanted(const struct channel *shared, const struct slot *slot);

// Starts the CPU timer, if clocks are wanted and it is not running.
void clocks_start_timer(struct channel *shared, struct slot *slot);

// Hands over a running perf event, which lives as long as `page` is mapped.
void clocks_adopt_perf_event(struct channel *shared, struct slot *slot, void *page,
                             uint32_t period_ns);

void clocks_stop(struct channel *shared, struct slot *slot);

// Turns sampling on or off for every thread.
void clocks_start_all(struct channel *shared);
void clocks_stop_all(struct channel *shared);

enum tick { TICK_NONE, TICK_TIMER, TICK_PERF };

// Which of our clocks raised this SIGPROF. TICK_NONE means that it is not a tick.
enum tick clocks_identify(const struct channel *shared, const siginfo_t *signal);

#endif
