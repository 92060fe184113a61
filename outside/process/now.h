// The clocks that the recorder reads.
#ifndef OUTSIDE_PROCESS_NOW_H
#define OUTSIDE_PROCESS_NOW_H

#include <stdint.h>
#include <time.h>
#include <unistd.h>

#include "common/units.h"

// 0 when it cannot be read.
static inline uint64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0
               ? (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec
               : 0;
}

// The same for a process's CPU time.
static inline uint64_t read_process_clock_ns(pid_t pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? read_clock_ns(clock) : 0;
}

static inline uint64_t monotonic_ns(void) { return read_clock_ns(CLOCK_MONOTONIC); }

static inline struct timespec timespec_of(uint64_t duration_ns) {
    return (struct timespec){.tv_sec = (time_t)(duration_ns / SECOND_NS),
                             .tv_nsec = (long)(duration_ns % SECOND_NS)};
}

// For the times in /proc/PID/stat.
static inline uint64_t ticks_to_ns(uint64_t ticks) {
    return ticks * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
}

#endif
