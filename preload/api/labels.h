// The program's labels, as libprof.h describes them. `frame` and `return_address` are the pusher's.
#ifndef API_LABELS_H
#define API_LABELS_H

#include <stddef.h>
#include <stdint.h>

uint64_t labels_push_short(uint64_t head, uint64_t tail, void *frame, void *return_address);
uint64_t labels_push(const char *name, size_t length, void *frame, void *return_address);
uint64_t labels_push_formatted(void *frame, void *return_address, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void labels_pop(void *frame);
void labels_pop_to(uint64_t mark);

// For the pops that libprof.h does in place.
ptrdiff_t labels_offset_from_thread_pointer(void);

// The calling thread is about to jump to this stack pointer, on its own stack.
void labels_before_jump(uintptr_t target);

// Its unwinder has reached the frame that runs this address, perhaps for an exception.
void labels_note_unwinding(uintptr_t address);

#endif
