// EXPECT says what frame the code has at the next instruction: its base register, the offset of its
// return address, and that of its end. test_shapes.c reads the rows.

#define IN_LINK -1
#define EXPECT(base, return_offset, end_offset) \
    .pushsection shapes, "aw"; .balign 8; .dc.a 9f + MODE, base, return_offset, end_offset; .popsection; 9:

    .section .note.GNU-stack, "", %progbits
    .text
