// All that the worker holds. It runs on its one thread, with a libc of its own.
#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

#include "recorder/recorder.h"
#include "worker/log/file.h"
#include "worker/own_target.h"
#include "worker/perf_events.h"
#include "worker/strangers.h"
#include "worker/tree.h"

// A fork makes this anew, and keeps only the channel, the recorder and the tree.
struct worker {
    const struct channel *channel;
    struct recorder *recorder;
    struct tree tree;
    uint64_t process_key; // of the process that this was made for

    struct own_target own;
    struct log_file log;
    struct perf_events perf;
    struct strangers strangers;
    uint64_t toggle_seen_ns; // since when a toggle has been pending, or 0
    uint64_t obeyed_ns;      // when an ancestor's toggle last took effect here, or 0
    bool has_reported_go;    // in this stream
    bool has_reported_heap, has_reported_locks; // as refused, in this stream
    bool has_searched_kernel;                   // see timer_clock.h
    bool has_reported_split;                    // between logs, in this stream
    bool has_reported_unsampled;                // threads, in this stream
    bool has_reported_memory;                   // as unreadable, in this stream
    bool has_reported_sigprof;                  // as taken by the program, in this stream
};

#endif
