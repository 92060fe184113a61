// Some look-ups cost more the more sockets or processes there are. A budget holds them to a share
// of the elapsed time. Zeroed, it is full.
#ifndef RECORDER_SUBJECTS_BUDGET_H
#define RECORDER_SUBJECTS_BUDGET_H

#include "recorder/interfaces/target.h"

// What can be saved up is this long a time's share.
#define BUDGET_SAVING_NS SECOND_NS

// Samples wait in their rings during a look-up, so one that takes longer is given up.
#define LONGEST_LOOK_UP_NS (40 * MILLISECOND_NS)

struct budget {
    uint64_t repaid_ns;    // monotonic: when all that was spent will have been earned
    uint64_t start_cpu_ns; // of the look-up in progress
    uint64_t spent_ns;     // in all
};

// False when the look-up must be left out. Otherwise budget_end follows.
static inline bool budget_begin(struct budget *budget, const struct target *target) {
    uint64_t now_ns = target_now_ns(target);
    if (budget->repaid_ns > now_ns + BUDGET_SAVING_NS)
        return false;
    budget->repaid_ns = budget->repaid_ns > now_ns ? budget->repaid_ns : now_ns;
    budget->start_cpu_ns = target->working_cpu_ns(target->context);
    return true;
}

static inline bool budget_is_overrun(const struct budget *budget, const struct target *target) {
    return target->working_cpu_ns(target->context) - budget->start_cpu_ns > LONGEST_LOOK_UP_NS;
}

static inline void budget_end(struct budget *budget, const struct target *target,
                              unsigned percent) {
    uint64_t cost_ns = target->working_cpu_ns(target->context) - budget->start_cpu_ns;
    budget->spent_ns += cost_ns;
    budget->repaid_ns += cost_ns * 100 / percent;
}

#endif
