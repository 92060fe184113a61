// 40 MB of .debug_frame: 100,000 functions with long entries.
    .text
functions:
    .fill 100000, 1, 0xc3

    .section .debug_frame, "", @progbits
common:
    .long 12, -1
    .byte 1, 0, 1, 0x78, 16, 0x0c, 7, 8
    .set index, 0
    .rept 100000
    .long 396, common
    .quad functions + index, 1
    .fill 376, 1, 0
    .set index, index + 1
    .endr

    .section .note.GNU-stack, "", @progbits
