// The program's labels, as libprof.h describes them. `frame` and `return_address` are the pusher's.
#ifndef API_LABELS_H
#define API_LABELS_H

#include <stddef.h>
#include <stdint.h>

size_t labels_push(const char *name, size_t length, void *frame, void *return_address);
size_t labels_push_formatted(void *frame, void *return_address, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void labels_pop(void *frame);
void labels_pop_to(size_t depth);

// The calling thread is about to jump to this stack pointer, on its own stack.
void labels_before_jump(uintptr_t target);

// Its unwinder has reached the frame that runs this address, perhaps for an exception.
void labels_note_unwinding(uintptr_t address);

#endif
