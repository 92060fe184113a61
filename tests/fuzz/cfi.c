// CFI rules, DWARF expressions, and the machine code that the fallbacks decode. The input's parts:
//
//   1. three bytes: the walk's choices, the leaf's offset and the register of the expression
//   2. CFI instructions
//   3. an expression
//   4. code, whose first COVERED_BYTES the rules describe
//   5. the stack
//
// The lengths and headers around these are always right, or few mutations would get past them.
// The target `image` damages those.
#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

#include "fuzz/walking.h"

enum { CODE_ADDRESS = 0x400000, COVERED_BYTES = 32, MOST_PART_BYTES = 1024 };

static uint8_t *put_word(uint8_t *at, size_t value) {
    uint32_t word = (uint32_t)value;
    return mempcpy(at, &word, sizeof word);
}

// A register beyond the last stands for the CFA.
static uint8_t *put_expression(uint8_t *at, struct fuzz_bytes expression, uint8_t place) {
    size_t size = MIN(expression.size, MOST_PART_BYTES);
    uint8_t number = place & 0x7f;
    if (number >= ARCH_REGISTER_COUNT) {
        *at++ = DW_CFA_def_cfa_expression;
    } else {
        *at++ = place == number ? DW_CFA_expression : DW_CFA_val_expression;
        *at++ = number;
    }
    return mempcpy(log_put_varint(at, size), expression.start, size);
}

static struct unwind_tables *create_tables(struct fuzz_bytes instructions,
                                           struct fuzz_bytes expression, uint8_t place,
                                           size_t code_bytes) {
    // Factors of 1 and -8, and absolute addresses of four bytes.
    static const uint8_t common[] = {
        0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, ARCH_PROGRAM_COUNTER, 1, DW_EH_PE_udata4};
    static const uint8_t first_row[] = {DW_CFA_def_cfa, ARCH_STACK_POINTER, 8,
                                        DW_CFA_offset + ARCH_PROGRAM_COUNTER, 1};
    uint8_t frames[3 * MOST_PART_BYTES];
    uint8_t *entry = put_word(frames, sizeof common + sizeof first_row);
    entry = mempcpy(mempcpy(entry, common, sizeof common), first_row, sizeof first_row);

    uint8_t *at = put_word(entry + 4, (size_t)(entry + 4 - frames));
    at = put_word(put_word(at, 1), COVERED_BYTES - 1);
    *at++ = 0;
    if (expression.size > 0)
        at = put_expression(at, expression, place);
    at = mempcpy(at, instructions.start, MIN(instructions.size, MOST_PART_BYTES));
    put_word(entry, (size_t)(at - entry - 4));
    return unwind_tables_create_generated(frames, (size_t)(at - frames), code_bytes, code_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_bytes stack = {data, size};
    struct fuzz_bytes head = fuzz_take_part(&stack), instructions = fuzz_take_part(&stack);
    struct fuzz_bytes expression = fuzz_take_part(&stack), code = fuzz_take_part(&stack);
    if (head.size < 3)
        return 0;
    size_t code_bytes = MAX(code.size, COVERED_BYTES);
    struct unwind_module module = {
        .start = CODE_ADDRESS,
        .end = CODE_ADDRESS + code_bytes,
        .bias = CODE_ADDRESS,
        .tables = create_tables(instructions, expression, head.start[2], code_bytes)};
    FUZZ_REQUIRE(module.tables);
    walking_map(CODE_ADDRESS, code);

    // The second walk finds the rules cached.
    for (int walk = 0; walk < 2; walk++)
        walking_walk(&module, CODE_ADDRESS + head.start[1], stack, head.start[0]);
    unwind_tables_destroy(module.tables);
    return 0;
}
