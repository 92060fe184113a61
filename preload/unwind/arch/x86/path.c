#include "unwind/arch/x86/path.h"

#include "unwind/arch/x86/patterns.h"

enum { LARGEST_FRAME_BYTES = 1 << 30 };

bool path_fetch(struct code_window *window, struct path *path, struct instruction *instruction) {
    struct cursor code = code_window_at(window, path->address);
    bool is_valid = decode_instruction(&code, instruction);
    path->address += instruction->size;
    // 32-bit code calls the next instruction, or a thunk, only to learn its own address.
    if (is_valid && instruction->opcode == 0xe8) {
        if (instruction->immediate == 0)
            instruction->opcode = 0x68; // push
        else if (pattern_is_thunk(window->memory,
                                  path->address + (uintptr_t)instruction->immediate))
            instruction->opcode = 0x90; // nop
    }
    return is_valid;
}

static struct value value_of(const struct path *path, unsigned number) {
    return number == REGISTER_RSP   ? path->sp
           : number == REGISTER_RBP ? path->fp
                                    : (struct value){0};
}

static void assign(struct path *path, unsigned number, struct value value) {
    if (number == REGISTER_RSP)
        path->sp = moved(value, 0);
    else if (number == REGISTER_RBP)
        path->fp = value;
}

static struct value address_of(const struct path *path, const struct instruction *instruction) {
    unsigned base = instruction->is_indexed ? REGISTER_NONE : instruction->base;
    return moved(value_of(path, base), instruction->displacement);
}

static struct value loaded(const struct path *path, struct value place) {
    if (is_same(place, path->spill))
        return FIRST_FP;
    return (struct value){place.base == FROM_SP ? LOADED_FROM_SP : LOST, place.offset};
}

static void store(struct path *path, struct value place, unsigned number) {
    if (number == REGISTER_RBP && is_same(path->fp, FIRST_FP) && path->spill.base == LOST)
        path->spill = place;
}

static void push(struct path *path, unsigned number) {
    path->sp = moved(path->sp, -WORD);
    store(path, path->sp, number);
}

static void pop(struct path *path, unsigned number) {
    struct value value = loaded(path, path->sp);
    path->sp = moved(path->sp, WORD);
    assign(path, number, value);
}

// The full-width instructions that compilers apply to the two pointers.
static void apply_arithmetic(struct path *path, const struct instruction *in) {
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    unsigned written = in->is_in_memory ? REGISTER_NONE : in->base, group = in->reg & 7U;
    if (in->opcode == 0x8d) { // lea
        assign(path, in->reg, address_of(path, in));
    } else if (in->opcode == 0x8b) { // mov, to `reg`
        assign(path, in->reg,
               in->is_in_memory ? loaded(path, address_of(path, in)) : value_of(path, in->base));
    } else if (in->opcode == 0x89 && in->is_in_memory) {
        store(path, address_of(path, in), in->reg);
    } else if (in->opcode == 0x89) {
        assign(path, written, value_of(path, in->reg));
    } else if ((in->opcode == 0x81 || in->opcode == 0x83) && group != COMPARE) {
        struct value old =
            value_of(path, group == ADD || group == SUBTRACT ? written : REGISTER_NONE);
        assign(path, written, moved(old, group == ADD ? in->immediate : -in->immediate));
    } else if (in->opcode < 0x38 && (in->opcode & 5) == 1) { // add to xor, of two operands
        assign(path, in->opcode & 2 ? in->reg : written, (struct value){0});
    } else if (in->opcode == 0x87) { // xchg
        assign(path, in->reg, (struct value){0});
        assign(path, written, (struct value){0});
    }
}

void path_apply(struct path *path, const struct instruction *in) {
    enum { PUSH_GROUP = 6 };
    if ((in->opcode & ~7) == 0x50) {
        push(path, in->reg);
    } else if ((in->opcode & ~7) == 0x58) {
        pop(path, in->reg);
    } else if (in->opcode == 0x68 || in->opcode == 0x6a || in->opcode == 0x9c ||
               instruction_is_indirect(in, PUSH_GROUP)) {
        push(path, REGISTER_NONE);
    } else if (in->opcode == 0x8f || in->opcode == 0x9d) {
        pop(path, REGISTER_NONE);
    } else if (in->opcode == 0xc9) { // leave
        path->sp = moved(path->fp, 0);
        pop(path, REGISTER_RBP);
    } else if (in->is_wide) {
        apply_arithmetic(path, in);
    }
}

struct arch_frame path_frame_at(const struct path *path, struct value slot) {
    bool is_fp_saved = path->fp.base == LOADED_FROM_SP;
    if (slot.base != FROM_SP || slot.offset < 0 || slot.offset > LARGEST_FRAME_BYTES ||
        (is_fp_saved && (path->fp.offset < -LARGEST_FRAME_BYTES || path->fp.offset >= slot.offset)))
        return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
    return (struct arch_frame){.kind = ARCH_FRAME_FOLLOWED,
                               .is_at_edge = path->is_straight || slot.offset == 0,
                               .is_fp_saved = is_fp_saved,
                               .max_words = 1,
                               .return_offset = (int32_t)slot.offset,
                               .fp_offset = is_fp_saved ? (int32_t)path->fp.offset : 0,
                               .end_offset = (int32_t)slot.offset + WORD};
}
