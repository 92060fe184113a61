#include "recorder/stream/kernel_work.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

// build.mk makes SYSTEM_CALLS from the kernel's headers. The names are arrays, which need no
// relocation, so a process that names no call never touches the table.
#define CALL(name) {__NR_##name, #name},
static const struct {
    uint16_t number;
    char name[38];
} calls[] = {SYSTEM_CALLS};

// A call enters the kernel through a function such as __x64_sys_write, which may leave no frame but
// that of ksys_write.
uint32_t kernel_work_of_functions(const char *const *names, size_t count) {
    while (count-- > 0) {
        const char *name = names[count], *mark = strstr(name, "sys_");
        if (name[0] != '_' && mark != name + 1)
            continue;
        for (size_t i = 0; mark && i < sizeof calls / sizeof *calls; i++)
            if (strcmp(mark + strlen("sys_"), calls[i].name) == 0)
                return kernel_work_of_call(calls[i].number);
    }
    return KERNEL_WORK_UNKNOWN;
}

void kernel_work_name(uint32_t work, char *name, size_t capacity) {
    if (work == KERNEL_WORK_PAGE_FAULT) {
        snprintf(name, capacity, "page fault");
        return;
    }
    snprintf(name, capacity, "sys %u", work - KERNEL_WORK_FIRST_CALL);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (kernel_work_of_call(calls[i].number) == work)
            snprintf(name, capacity, "sys %s", calls[i].name);
}
