#include "worker/own_filters.h"

#include <string.h>
#include <sys/prctl.h>

#include "common/proc.h"

// A filter may refuse the question, but so does a kernel that was built without filters.
bool is_under_filter(void) {
    int mode = prctl(PR_GET_SECCOMP);
    char status[4096];
    if (mode >= 0 || !proc_read(status, sizeof status, "/proc/thread-self/status"))
        return mode != 0;
    bool is_whole = strlen(status) < sizeof status - 1;
    return !strstr(status, "Seccomp:\t0") && (strstr(status, "Seccomp:") || !is_whole);
}

// 0 when the kernel does not say, as before Linux 5.9.
static uint64_t count_filters(void) {
    uint64_t count;
    return proc_status_number(PROC_SELF.live_thread, "Seccomp_filters", 10, &count) ? count : 0;
}

bool are_all_filters_known(const struct host_facts *host) {
    uint64_t count = count_filters();
    return count > 0 && count == atomic_load(&host->known_filters);
}

// Filters that cannot be counted are taken to allow what systemd's @system-service does.
void own_filters_review(const struct channel *channel) {
    const struct host_facts *host = channel->host;
    bool is_filtered = is_under_filter();
    uint64_t count = is_filtered ? count_filters() : 0, known = atomic_load(&host->known_filters);
    atomic_store(&channel->sampling->may_have_unknown_filter, count > known);
    atomic_store(&channel->sampling->has_no_unknown_filter,
                 !is_filtered || (count > 0 && count == known));
}
