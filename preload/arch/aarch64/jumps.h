// How longjmp and exceptions work on aarch64.
#ifndef ARCH_JUMPS_H
#define ARCH_JUMPS_H

// The word of a jmp_buf that holds the stack pointer, and how far glibc has rotated it to the left.
enum { ARCH_JUMP_STACK_WORD = 13, ARCH_JUMP_ROTATION = 0 };

// Below this lie the frames that a jump leaves.
#define ARCH_JUMP_BOUNDARY(buffer, stack_pointer) (stack_pointer)

// What libgcc asks libc about each frame that it passes.
#define ARCH_UNWIND_LOOKUP _dl_find_object

#endif
