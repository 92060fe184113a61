// How longjmp and exceptions work on i386.
#ifndef ARCH_JUMPS_H
#define ARCH_JUMPS_H

// The word of a jmp_buf that holds the stack pointer, and how far glibc has rotated it to the left.
enum { ARCH_JUMP_STACK_WORD = 4, ARCH_JUMP_ROTATION = 9 };

// What libgcc asks libc about each frame that it passes.
#define ARCH_UNWIND_LOOKUP _dl_find_object

#endif
