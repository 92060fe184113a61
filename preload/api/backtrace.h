// Walks the calling thread's own stack, at once: by the shared rules where they suffice, and else
// with libgcc's unwinder, after asking the worker for the rules that were missing.
#ifndef API_BACKTRACE_H
#define API_BACKTRACE_H

#include <stddef.h>

size_t backtrace_addresses(void **addresses, size_t capacity);
const void *backtrace_stack_address(size_t callers);

#endif
