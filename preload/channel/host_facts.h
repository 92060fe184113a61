// What the host says of itself. It writes this while there is no worker, but for the atomics.
#ifndef CHANNEL_HOST_FACTS_H
#define CHANNEL_HOST_FACTS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "common/process.h"

struct host_facts {
    struct process_facts process;
    bool is_forked;                 // and has not called exec
    _Atomic uint64_t setup_cpu_ns;  // spent on loading the profiler
    _Atomic uint32_t avoided_calls; // a set of enum avoidable_calls
    _Atomic uint32_t known_filters; // seccomp filters on all threads that were read or tried out
    struct program_facts program;
};

#endif
