#include "outside/sampling/cut_waits.h"

#include <linux/aio_abi.h>
#include <sys/syscall.h>

// Places among the arguments.
enum { EVENTS_LEAST = 1, EVENTS_MOST, EVENTS_BUFFER, EVENTS_TIMEOUT };
enum { RING_REQUESTS = 1 };

bool cut_waits_include(const struct system_call *call) {
    return (call->number == SYS_io_getevents && call->arguments[EVENTS_LEAST] > 1) ||
           (call->number == SYS_io_uring_enter && (unsigned)call->arguments[RING_REQUESTS] > 0);
}

bool cut_waits_next(const struct system_call *whole, size_t done, struct system_call *next) {
    *next = *whole;
    next->arguments[EVENTS_LEAST] -= done;
    next->arguments[EVENTS_MOST] -= done;
    next->arguments[EVENTS_BUFFER] += done * sizeof(struct io_event);
    return whole->number == SYS_io_getevents && !whole->arguments[EVENTS_TIMEOUT] &&
           done < whole->arguments[EVENTS_LEAST];
}
