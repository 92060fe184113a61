#include "outside/sampling/cut_waits.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/syscall.h>

// Places among the arguments.
enum { EVENTS_LEAST = 1, EVENTS_MOST, EVENTS_BUFFER, EVENTS_TIMEOUT };
enum { RING_DESCRIPTOR, RING_REQUESTS, RING_LEAST, RING_FLAGS };

bool cut_waits_include(const struct system_call *call) {
    return (call->number == SYS_io_getevents && call->arguments[EVENTS_LEAST] > 1) ||
           (call->number == SYS_io_uring_enter && (unsigned)call->arguments[RING_REQUESTS] > 0);
}

// One result may be that of a timeout, which ends a wait for any number.
static bool has_no_results(const char *folder, int ring) {
    char text[512];
    if (!proc_read(text, sizeof text, "%s/fdinfo/%d", folder, ring))
        return false;
    long long head = proc_number_after(text, "\nCqHead:", 10);
    return head >= 0 && head == proc_number_after(text, "\nCqTail:", 10);
}

// Other flags bring a timeout, or a ring that has no descriptor.
bool cut_waits_was_cut(const char *folder, const struct system_call *call, size_t done) {
    const uintptr_t *arguments = call->arguments;
    if (call->number == SYS_io_getevents)
        return !arguments[EVENTS_TIMEOUT] && done < arguments[EVENTS_LEAST];
    return ((unsigned)arguments[RING_FLAGS] & ~IORING_ENTER_SQ_WAKEUP) == IORING_ENTER_GETEVENTS &&
           (unsigned)arguments[RING_LEAST] > 0 && done == (unsigned)arguments[RING_REQUESTS] &&
           has_no_results(folder, (int)arguments[RING_DESCRIPTOR]);
}

bool cut_waits_next(const struct system_call *whole, size_t done, struct system_call *next) {
    *next = *whole;
    if (whole->number == SYS_io_uring_enter) {
        next->arguments[RING_REQUESTS] = 0;
        return true;
    }
    next->arguments[EVENTS_LEAST] -= done;
    next->arguments[EVENTS_MOST] -= done;
    next->arguments[EVENTS_BUFFER] += done * sizeof(struct io_event);
    return done < whole->arguments[EVENTS_LEAST];
}
