// Code without tables, of shapes that stepping through compiled code does not meet. It is never run.
#define MODE 0
#include "../arm/shapes.inc"
#define SP 31

    .arch armv8.3-a+sve

large_frame:
    EXPECT(SP, 8, 5000)
    mov x12, #5000
    ldp x29, x30, [sp]
    add sp, sp, x12
    retaa

tail_call_of_another_frame:
    EXPECT(SP, 8, 48)
    ldp x29, x30, [sp], #48
    b 1f
1:  stp x29, x30, [sp, #-32]!
    bl large_frame
    ldp x29, x30, [sp], #32
    ret

scalable_vectors:
    EXPECT(29, 8, 16)
    addvl sp, sp, #2
    mov sp, x29
    ldp x29, x30, [sp], #16
    ret

// The path runs on into the next function, so only the prologue can tell.
never_returns:
    sub sp, sp, #64
    EXPECT(SP, IN_LINK, 64)
    stp x29, x30, [sp, #16]
    EXPECT(SP, 24, 64)
    bl large_frame
    stp x29, x30, [sp, #-16]!
    ldp x29, x30, [sp], #16
    ret

head_of_stubs:
    stp x16, x30, [sp, #-16]!
    EXPECT(SP, 8, 16)
    ldr x17, [x16]
    br x17
    EXPECT(SP, IN_LINK, 0)
    ldr x17, [x16, #8]
    br x17

endless_leaf:
    EXPECT(SP, IN_LINK, 0)
    b endless_leaf
