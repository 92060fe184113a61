// The state of a recording from outside. Only the files of this folder see it.
#ifndef OUTSIDE_STATE_H
#define OUTSIDE_STATE_H

#include "outside/family.h"
#include "outside/order.h"
#include "outside/orphans.h"
#include "outside/sampling/rings.h"
#include "outside/sampling/stops.h"

enum sampling_method { SAMPLING_UNDECIDED, SAMPLING_BY_PERF, SAMPLING_BY_PTRACE };

enum { MOST_DOUBTS_IN_LOG = 3 };

// See doubts.h.
struct doubts {
    uint64_t fingerprint;    // of the family at the last search, or 0
    unsigned searches_left;  // in which its last change can explain an orphan
    uint64_t window_unix_ns; // of the log that names these
    pid_t named[MOST_DOUBTS_IN_LOG];
    unsigned named_count;
};

struct session {
    const struct outside_order *order;
    struct settings settings;
    struct family family;
    struct orphan_search orphans;
    struct doubts doubts;

    struct deputy {
        pid_t pid;
        int socket; // -1 unless it runs
        bool was_tried;
        size_t unanswered;
    } deputy;

    enum sampling_method method;
    struct rings rings;
    struct stops stops;
    int perf_error; // why they are not used, or 0
    bool wants_prompt_rings;

    bool is_on, has_failed, has_recorded, has_explained;
    bool is_behind_library; // a process with the library had started to record before we first did
    uint64_t started_ns, window_end_ns, flush_ns; // monotonic
    uint64_t window_unix_ns;
    int first_log; // kept open, so that a pipe's reader does not take a pause for the end
    uint64_t sampled_ns;
    uint64_t turnover_ns; // our CPU time for beginning and ending recordings, in this search
};

#define FOR_EACH_MEMBER(member, session)                                                \
    for (struct member * (member) = LIST_FIRST(&(session)->family.members), *following; \
         (member) && (following = LIST_NEXT(member, link), true); (member) = following)

#define FOR_EACH_RECORDED(member, session) \
    FOR_EACH_MEMBER(member, session)       \
        if ((member)->remote)

#endif
