// The registers of AArch64, numbered as DWARF numbers them.
#ifndef ARCH_REGISTERS_H
#define ARCH_REGISTERS_H

#include <elf.h>
#include <stdint.h>

enum {
    ARCH_ELF_MACHINE = EM_AARCH64,
    ARCH_REGISTER_COUNT = 33,
    ARCH_FRAME_POINTER = 29,
    ARCH_LINK_REGISTER = 30,
    ARCH_STACK_POINTER = 31,
    ARCH_PROGRAM_COUNTER = 32,

    // The ABI lets a function keep nothing below its stack pointer.
    ARCH_RED_ZONE_BYTES = 0,
};

// Bit n stands for register n.
typedef uint64_t arch_register_set;
#define ARCH_ALL_REGISTERS UINT64_C(0x1ffffffff)

#endif
