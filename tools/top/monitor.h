// Ties together all that lies between the command line and a snapshot:
//
//     prof-run -> log -> tail -> journal -> feed -> snapshot
#ifndef TOP_MONITOR_H
#define TOP_MONITOR_H

#include "top/attach.h"
#include "top/page.h"
#include "top/targets.h"

// It must stay in place.
struct monitor {
    const struct options *options;
    char subject[PATH_MAX], remarks[REMARK_BYTES]; // for the status
    target_array targets;
    struct attachment attachment;
    struct tail tail;
    struct journal journal;
    struct feed feed;
    struct snapshot snapshot;
    struct status status; // as it was at the last refresh
};

void monitor_init(struct monitor *monitor, const struct options *options);
void monitor_deinit(struct monitor *monitor);

// Reads what is new, for a moment at most. The snapshot stays as it is. Ends the program if there
// can be nothing to show.
void monitor_read(struct monitor *monitor);

// The seconds that a refresh would show now.
struct time_span monitor_span(const struct monitor *monitor);

// Makes a new snapshot and status. It may forget all interned text.
void monitor_refresh(struct monitor *monitor);

#endif
