#include "top/targets.h"

#include <stdio.h>

#include "common/proc.h"

target_array targets_find(const char *pids) {
    target_array targets = {0};
    for (char *end; *pids; pids = end + (*end != '\0')) {
        unsigned long pid = strtoul(pids, &end, 10);
        struct proc_status status;
        if (pid > 0 && pid <= INT32_MAX && proc_status_of((pid_t)pid, &status))
            ARRAY_PUSH(&targets, {(pid_t)pid, status.start_ticks});
    }
    return targets;
}

bool target_lives(struct target target) {
    struct proc_status status;
    return proc_status_of(target.pid, &status) && status.start_ticks == target.start_ticks &&
           (!status.is_zombie || status.thread_count > 1);
}

char *targets_list_living(const target_array *targets) {
    char *list = allocate(targets->count + 1, sizeof ",2147483647"), *end = list;
    ARRAY_FOR_EACH(target, targets)
        if (target_lives(*target))
            end += sprintf(end, "%s%d", end == list ? "" : ",", (int)target->pid);
    return list;
}
