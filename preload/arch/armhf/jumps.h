// How longjmp and exceptions work on 32-bit ARM.
#ifndef ARCH_JUMPS_H
#define ARCH_JUMPS_H

#include <stdint.h>

// The word of a jmp_buf that holds the stack pointer, and how far glibc has rotated it to the left.
enum { ARCH_JUMP_STACK_WORD = 0, ARCH_JUMP_ROTATION = 0 };

// Below this lie the frames that a jump leaves.
static inline uintptr_t arch_jump_boundary(const uintptr_t *buffer, uintptr_t stack_pointer) {
    (void)buffer;
    return stack_pointer;
}

// What libgcc asks libc about each frame that it passes.
#define ARCH_UNWIND_LOOKUP __gnu_Unwind_Find_exidx

#endif
