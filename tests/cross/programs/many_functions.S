// main calls each of 100,000 small Thumb functions, as in a large program. They have EHABI
// entries with -DEHABI, and otherwise .debug_frame.

#ifdef EHABI
#define EXIDX(...) __VA_ARGS__
#define DWARF(...)
#else
#define EXIDX(...)
#define DWARF(...) __VA_ARGS__
#endif

    .syntax unified
    .thumb
    DWARF(.cfi_sections .debug_frame)
    .text

.macro begin name
    .balign 4
    .type \name, %function
\name:
    EXIDX(.fnstart)
    DWARF(.cfi_startproc)
    push {r4, lr}
    EXIDX(.save {r4, lr})
    DWARF(.cfi_def_cfa_offset 8; .cfi_offset r4, -8; .cfi_offset lr, -4)
.endm

.macro end name
    pop {r4, pc}
    DWARF(.cfi_endproc)
    EXIDX(.fnend)
    .size \name, . - \name
.endm

// Frames differ in size, or the linker would merge neighbouring EHABI entries.
.macro one_function
    .set frame_bytes, 8 + \@ % 13 * 8
    begin function\@
    sub sp, #frame_bytes
    EXIDX(.pad #frame_bytes)
    DWARF(.cfi_adjust_cfa_offset frame_bytes)
    movw r4, #5000
1:  subs r4, #1
    bne 1b
    add sp, #frame_bytes
    DWARF(.cfi_adjust_cfa_offset -frame_bytes)
    end function\@
.endm

    .globl main
    begin main
    ldr r4, 2f
1:  add r4, pc
3:  mov r0, r4
    blx r0
    adds r4, #16 // the size of each
    ldr r0, 4f
5:  add r0, pc
    cmp r4, r0
    blo 3b
    movs r0, #0
    b 6f
    .balign 4
2:  .word first + 1 - (1b + 4)
4:  .word last - (5b + 4)
6:  end main

    .balign 4
first:
    .rept 100000
    one_function
    .endr
    .balign 4
last:

    .section .note.GNU-stack, "", %progbits
