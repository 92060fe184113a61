#include "recorder/stacks/kernel_time.h"

#include <sys/param.h>

// A fault takes about a microsecond, or this long if it clears a huge page.
#define MOST_NS_PER_FAULT (100 * UINT64_C(1000))

// Somewhat more than the samples that can wait to be recorded.
#define MOST_CREDIT_NS (250 * MILLISECOND_NS)

// Where registers cannot tell a fault from an interrupt, the thread's count of faults must be high
// enough to account for the time.
static bool is_covered_by_faults(const struct target *target, const struct thread_facts *thread,
                                 struct fault_account *account, const struct sample_event *sample) {
    struct proc_status status;
    if (sample->head.monotonic_ns > account->read_ns &&
        proc_status_of_thread(target->proc, atomic_load(&thread->tid), &status)) {
        uint64_t new_count = status.fault_count - MIN(status.fault_count, account->fault_count);
        *account = (struct fault_account){status.fault_count, target_now_ns(target),
                                          MIN(new_count * MOST_NS_PER_FAULT, MOST_CREDIT_NS)};
    }
    if (account->credit_ns < sample->weight_ns)
        return false;
    account->credit_ns -= sample->weight_ns;
    return true;
}

uint32_t kernel_time_explain(struct walks *walks, const struct thread_facts *thread,
                             struct fault_account *faults, const struct sample_event *sample) {
    struct kernel_entry entry = walks_kernel_entry(walks, sample->may_be_fault);
    if (entry.has_number)
        return kernel_work_of_call(entry.number);
    if (sample->has_call)
        return kernel_work_of_call(sample->call);
    bool is_fault = entry.fault == ARCH_CERTAIN_FAULT ||
                    (entry.fault == ARCH_POSSIBLE_FAULT &&
                     is_covered_by_faults(walks->stream->target, thread, faults, sample));
    return is_fault ? KERNEL_WORK_PAGE_FAULT : KERNEL_WORK_UNKNOWN;
}
