// Recognises short, fixed pieces of code. trace.c follows whole functions.
#include "unwind/arch/arm/path.h"

enum { STUB_BYTES = 24 };

enum arch_site_kind arch_judge_site(const struct arch_site *site, uintptr_t pointer,
                                    uintptr_t *target) {
    *target = 0;
    enum arch_site_kind kind = decode_special_site(site, pointer, target);
    if (kind == ARCH_SITE_SIGNAL_RETURN)
        return kind;
    for (size_t size = MAX_INSTRUCTION_BYTES; size > 0; size -= ARCH_INSTRUCTION_ALIGNMENT) {
        struct instruction in;
        if (!decode_instruction(site_from(site, size), pointer - size, &in) || in.size != size ||
            !instruction_calls(&in))
            continue;
        if (kind == ARCH_SITE_THREAD_EXIT)
            return kind;
        *target = in.target;
        return in.flow == FLOW_CALL ? ARCH_SITE_DIRECT_CALL : ARCH_SITE_INDIRECT_CALL;
    }
    return kind == ARCH_SITE_COROUTINE_EXIT ? kind : ARCH_SITE_NONE;
}

// The size of the code up to its first jump, return or saving of the link register, which `*last`
// then is.
static size_t measure_line(struct cursor code, uintptr_t pointer, struct instruction *last,
                           bool *has_call) {
    size_t size = 0;
    *has_call = false;
    while (decode_instruction(code, pointer + size, last) && !instruction_saves_link(last)) {
        size += last->size;
        cursor_take(&code, last->size);
        *has_call |= instruction_calls(last);
        if (instruction_calls(last)
                ? decode_is_data(code, pointer + size)
                : last->flow != FLOW_NEXT && last->condition == CONDITION_ALWAYS)
            break;
    }
    return size;
}

uintptr_t arch_follow_stub(struct memory_reader memory, uintptr_t pointer) {
    uint8_t bytes[STUB_BYTES];
    struct instruction last;
    bool has_call;
    measure_line(
        cursor_over(bytes, memory_read(memory, bytes, arch_code_address(pointer), sizeof bytes)),
        pointer, &last, &has_call);
    return last.flow == FLOW_STUB && !has_call ? 0 : pointer;
}

// No other routine makes a call without saving the link register.
size_t arch_process_entry_bytes(const uint8_t bytes[ARCH_ENTRY_BYTES], uintptr_t pointer) {
    struct instruction last;
    bool has_call;
    size_t size = measure_line(cursor_over(bytes, ARCH_ENTRY_BYTES), pointer, &last, &has_call);
    return has_call ? size : 0;
}

struct arch_frame arch_prove_frame(struct memory_reader memory, uintptr_t pointer,
                                   bool is_return_address) {
    (void)memory, (void)pointer, (void)is_return_address;
    return (struct arch_frame){.kind = ARCH_FRAME_UNKNOWN};
}
