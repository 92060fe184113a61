// Code without tables, of shapes that stepping through compiled code does not meet. It is never run.
#define MODE mode
#include "../arm/shapes.inc"
#define SP 13

    .syntax unified
    .arch armv7-a
    .fpu vfpv3

// Both instruction sets can say all of this.
.macro shapes
    EXPECT(SP, 1052, 1064)
    add sp, sp, #1024
    vpop {d8-d9}
    ldrd r4, r5, [sp], #8
    pop {r6, lr}
    add sp, sp, #8 // a variadic function's arguments
    bx lr

    // A conditional epilogue is taken whole or not at all.
    EXPECT(SP, 12, 16)
    itte eq
    addeq sp, sp, #8
    popeq {r4, pc}
    addne sp, sp, #64
    udf #0

    // A tail call of a function with another frame.
    EXPECT(SP, 12, 16)
    pop {r4, r5, r6, lr}
    b 1f
1:  push {r3, lr}
    pop {r3, pc}

    EXPECT(11, 0, 4)
    sub r3, r11, #4
    mov sp, r3
    pop {r11, pc}

    // Constants follow a call that never returns. As code, these would be `pop {pc}`.
    push {r2, r3}
    push {r4, lr}
    EXPECT(SP, 4, 16)
    bl 1b
    .balign 4
    .word 0x0000bd00, 0xe8bd8000

    // A leaf that never ends.
    EXPECT(SP, IN_LINK, 0)
2:  b 2b
.endm

    .arm
    .set mode, 0
    shapes

    // memcpy's jump into an unrolled loop.
    EXPECT(SP, IN_LINK, 4)
    add pc, pc, r3
    udf #0
    pop {r4}
    bx lr

    .thumb
    .set mode, 1
    shapes

    EXPECT(SP, 8, 12)
    tbb [pc, r0]
    .byte 2, 2
    udf #0
    pop {r4, r5, pc}
