// The program's labels, as libprof.h describes them. `frame` and `return_address` are the pusher's.
#ifndef API_LABELS_H
#define API_LABELS_H

#include <stddef.h>

size_t labels_push(const char *name, size_t length, void *frame, void *return_address);
size_t labels_push_formatted(void *frame, void *return_address, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void labels_pop(void *frame);
void labels_pop_to(size_t depth);

// The calling thread is about to leave frames by a jump or an exception. Async-signal-safe.
void labels_before_jump(void);

#endif
