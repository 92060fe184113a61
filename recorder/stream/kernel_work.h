// What the kernel was doing for a thread, as a number that is also its id in the log.
#ifndef RECORDER_STREAM_KERNEL_WORK_H
#define RECORDER_STREAM_KERNEL_WORK_H

#include <stddef.h>
#include <stdint.h>

enum {
    KERNEL_WORK_UNKNOWN,
    KERNEL_WORK_PAGE_FAULT,
    KERNEL_WORK_FIRST_CALL,
    KERNEL_WORK_COUNT = 1024, // no architecture has nearly as many system calls
};

static inline uint32_t kernel_work_of_call(uint64_t number) {
    return number < KERNEL_WORK_COUNT - KERNEL_WORK_FIRST_CALL
               ? KERNEL_WORK_FIRST_CALL + (uint32_t)number
               : KERNEL_WORK_UNKNOWN;
}

// The system call that a stack of the kernel's functions, leaf first, belongs to.
uint32_t kernel_work_of_functions(const char *const *names, size_t count);

// Writes "page fault", "sys write" or, for a call that is newer than this build, "sys 470".
void kernel_work_name(uint32_t work, char *name, size_t capacity);

#endif
