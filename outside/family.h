// The processes that were named, and their descendants.
//
// They are found by looking, since following forks would take a tracer or slow each of them down.
#ifndef OUTSIDE_FAMILY_H
#define OUTSIDE_FAMILY_H

#include "outside/process/program_kind.h"
#include "outside/process/remote.h"

struct member {
    LIST_ENTRY(member) link;
    struct folder folder;
    uint64_t start_ticks;
    struct handover handover;
    bool is_named;
    bool has_missed_child; // one that is no member, since it had ended or is prof-run

    uint64_t program_identity; // of the program that `kind` is about
    uint64_t started_identity; // of the last program that it has started itself, by exec; or 0
    enum program_kind kind;
    bool is_refused, was_explained, was_recorded;
    bool has_events, has_lost_events;

    bool is_lent, was_lent; // to the deputy; the second is about this program
    uint64_t lent_cpu_ns;   // its clock, as far as the progress line has counted it

    struct remote *remote; // NULL unless it is being recorded
    int log;               // a descriptor, then
    bool has_log_failed;
};

struct family {
    LIST_HEAD(, member) members;
    bool is_closed;    // so no search adds to it
    uint64_t last_pid; // that the kernel had given out at the last search
    uint64_t quiet_searches;

    // These are monotonic.
    uint64_t changed_ns, due_ns;
    uint64_t last_catch_ns; // when a child was last found that needs us; or 0
    uint64_t glance_ns;     // when the next look for new ids is due
};

struct member *family_find(const struct family *family, pid_t pid);

// NULL when there is no such process, or it is the recorder's.
struct member *family_add(struct family *family, pid_t pid);
void family_remove(struct member *member);

// Whether the kernel has given out an id since the last search. That is quick to tell.
bool family_may_have_grown(const struct family *family);

// Whether it had given out none at the last searches, which have therefore seen all that is new.
static inline bool family_is_calm(const struct family *family) {
    return family->quiet_searches >= 2;
}

// Adds the children that are new.
void family_search(struct family *family);

// Puts parents before their children. A log tells them by the order in which their streams begin.
void family_sort(struct family *family);

// Tells one start of a program from all others, and is inherited by a fork. 0 when it is not known.
uint64_t family_identity_of(const struct folder *folder);

// Brings `kind` up to date, and returns whether the process has called exec.
bool family_judge(struct member *member);

#endif
