#include "process/seccomp_filter.h"

#include <linux/seccomp.h>
#include <stddef.h>

#include "channel/own_calls.h"

#define NUMBER(name, functions) SYS_##name,
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const int needed_calls[] = {NEEDED_CALLS(NUMBER) ARCH_NEEDED_CALLS};
static const int optional_calls[] = {OPTIONAL_CALLS(NUMBER) ARCH_LEGACY_CALLS};
static const int unshare_calls[] = {UNSHARE_CALLS(NUMBER)};

enum outcome { ALLOWS = 1, REFUSES = 2, HARMS = 4 };

// Bounds on the search, far above what libseccomp's filters need for one call.
enum { MOST_OPEN_BRANCHES = 64, MOST_STEPS = 1 << 16 };

// One way through the filter. Only the call's number and the architecture are known.
struct path {
    uint32_t next, accumulator;
    bool is_known;
};

static enum outcome outcome_of(uint32_t verdict) {
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return ALLOWS;
    // An error number of 0 would fake a success.
    return action == SECCOMP_RET_ERRNO && (verdict & SECCOMP_RET_DATA) ? REFUSES : HARMS;
}

static bool is_taken(const struct sock_filter *jump, uint32_t accumulator) {
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return accumulator == jump->k;
    case BPF_JGT:
        return accumulator > jump->k;
    case BPF_JGE:
        return accumulator >= jump->k;
    default:
        return accumulator & jump->k;
    }
}

static void compute(const struct sock_filter *step, int number, struct path *path) {
    bool is_load = step->code == (BPF_LD | BPF_W | BPF_ABS);
    if (is_load && step->k == offsetof(struct seccomp_data, nr))
        *path = (struct path){path->next, (uint32_t)number, true};
    else if (is_load && step->k == offsetof(struct seccomp_data, arch))
        *path = (struct path){path->next, ARCH_AUDIT, true};
    else if (step->code == (BPF_ALU | BPF_AND))
        path->accumulator &= step->k;
    else if (BPF_CLASS(step->code) != BPF_ST && BPF_CLASS(step->code) != BPF_STX &&
             BPF_CLASS(step->code) != BPF_LDX)
        path->is_known = false;
}

// The set of outcomes that the call can have.
static unsigned outcomes_of(const struct sock_fprog *filter, int number) {
    struct path open[MOST_OPEN_BRANCHES] = {{0, 0, true}};
    size_t open_count = 1;
    unsigned outcomes = 0;
    for (int steps = 0; open_count > 0; steps++) {
        struct path *path = &open[open_count - 1];
        if (path->next >= filter->len || steps == MOST_STEPS || open_count == MOST_OPEN_BRANCHES)
            return HARMS;
        const struct sock_filter *step = &filter->filter[path->next++];
        if (BPF_CLASS(step->code) == BPF_RET) {
            outcomes |= BPF_RVAL(step->code) == BPF_K ? outcome_of(step->k) : HARMS;
            open_count--;
        } else if (step->code == (BPF_ALU | BPF_DIV | BPF_X)) {
            return HARMS; // a division by zero ends the filter with the verdict that kills
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            compute(step, number, path);
        } else if (BPF_OP(step->code) == BPF_JA) {
            path->next += step->k;
        } else if (path->is_known && BPF_SRC(step->code) == BPF_K) {
            path->next += is_taken(step, path->accumulator) ? step->jt : step->jf;
        } else {
            open[open_count] = *path;
            open[open_count++].next += step->jt;
            path->next += step->jf;
        }
    }
    return outcomes;
}

bool seccomp_filter_may_harm(const struct sock_fprog *filter, int number) {
    return outcomes_of(filter, number) & HARMS;
}

static bool may_harm_any(const struct sock_fprog *filter, const int *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (seccomp_filter_may_harm(filter, calls[i]))
            return true;
    return false;
}

#define MAY_HARM_ANY(filter, calls) may_harm_any(filter, calls, COUNT_OF(calls))

bool seccomp_filter_spares_us(const struct sock_fprog *filter) {
    for (size_t i = 0; i < COUNT_OF(needed_calls); i++)
        if ((outcomes_of(filter, needed_calls[i]) & (ALLOWS | HARMS)) != ALLOWS)
            return false;
    // The worker needs one of two ways to a table of descriptors of its own.
    return !MAY_HARM_ANY(filter, optional_calls) &&
           ((outcomes_of(filter, SYS_close_range) & ALLOWS) ||
            !MAY_HARM_ANY(filter, unshare_calls));
}

bool seccomp_filter_spares_relays(const struct sock_fprog *filter) {
    static const int calls[] = {SYS_rt_sigprocmask, SYS_sigaltstack, SYS_rt_sigaction};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (outcomes_of(filter, calls[i]) != ALLOWS)
            return false;
    return true;
}

#define JUDGE_GROUP(name, bit, CALLS)                  \
    static const int name##_calls[] = {CALLS(NUMBER)}; \
    avoided |= MAY_HARM_ANY(filter, name##_calls) ? (name) : 0U;

unsigned seccomp_filter_calls_to_avoid(const struct sock_fprog *filter) {
    unsigned avoided = 0;
    AVOIDABLE_GROUPS(JUDGE_GROUP)
    return avoided;
}
