// Language runtimes, as libprof.h describes them.
#ifndef API_RUNTIMES_H
#define API_RUNTIMES_H

#include "libprof.h"

int runtimes_attach(const struct prof_runtime *runtime, void *context);
int runtimes_detach(void);
int runtimes_poll(void);
void runtimes_push(const char *name, const char *file, unsigned line, const void *stack_address);
size_t runtimes_depth(void);
void runtimes_pop_to(size_t depth);

#endif
