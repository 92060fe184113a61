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

// Stops them and then starts the timer, which a new perf event may follow, if clocks are wanted.
void clocks_renew(struct channel *shared, struct slot *slot);

// Gives each thread that runs one more tick, though none is wanted, so that it prints our messages.
void clocks_tick_once(struct channel *shared);

struct cpu_reading {
    uint64_t exact_ns;           // the scheduler's count
    uint64_t user_ns, system_ns; // the ticks that landed in each
};

// For a thread of this process, or the caller when `tid` is 0.
struct cpu_reading clocks_read(pid_t tid);

// Allows or forbids sampling, and starts or stops every thread's clocks to match.
void clocks_start_all(struct channel *shared);
void clocks_stop_all(struct channel *shared);

enum tick { TICK_NONE, TICK_TIMER, TICK_PERF };

// Which of our clocks raised this SIGPROF. TICK_NONE means that it is not a tick.
enum tick clocks_identify(const struct channel *shared, const siginfo_t *signal);

#endif
