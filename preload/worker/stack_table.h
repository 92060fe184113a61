// Interns frames and stacks, and defines each in the log when it is first seen.
#ifndef WORKER_STACK_TABLE_H
#define WORKER_STACK_TABLE_H

#include "unwind/walk.h"

// The id of the stack with these frames, leaf first; 0 when there are none.
uint32_t stack_table_intern(const struct unwind_frame *frames, size_t count);

// The modules that earlier frames pointed to may be gone.
void stack_table_begin_round(void);

void stack_table_begin_stream(void);

#endif
