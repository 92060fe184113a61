// What a recorder consists of. Only the files of this folder see it whole.
#ifndef RECORDER_PARTS_H
#define RECORDER_PARTS_H

#include "recorder/accounts.h"
#include "recorder/heap/heap.h"
#include "recorder/pacing.h"
#include "recorder/stacks/stacks.h"

struct cpu_times {
    uint64_t process_ns, profiler_ns;
};

// Each stream makes this anew.
struct stream_account {
    bool is_open, has_events;
    struct cpu_times base; // what earlier streams hold, or nothing does
    uint64_t startup_cpu_ns, files_checked_ns, time_checked_ns;
    uint64_t logged_program_ns; // in the last PROCESS_TIME
    uint64_t opened_ns;         // monotonic
    uint64_t children_base_ns;  // the CPU time of the children that had been waited for by then
    bool shares_log, counts_all_children;
};

struct recorder {
    struct stream_account account;
    struct cpu_times logged;
    uint64_t image_key; // the id of the program's first stream
    struct accounts accounts;
    struct waits waits;
    struct modules modules;
    struct generated_code generated;
    char executable[PATH_MAX];
    struct pacing pacing;
    struct heap heap;
    struct locks locks;
    struct stacks stacks;
    struct stream stream;
};

#endif
