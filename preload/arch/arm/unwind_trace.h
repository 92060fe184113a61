#ifndef ARCH_ARM_UNWIND_TRACE_H
#define ARCH_ARM_UNWIND_TRACE_H

#include "arch/unwind_code.h"

// A cheap arch_trace_frame for interrupted code, which looks no further than an epilogue is long.
struct arch_frame trace_nearby_return(unwind_read_memory *read_code, uintptr_t pointer);

#endif
