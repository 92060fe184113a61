#include "fuzz/bpf.h"

#include <string.h>

struct machine {
    uint32_t accumulator, index, memory[BPF_MEMWORDS];
};

static bool move(struct machine *machine, struct sock_filter step,
                 const struct seccomp_data *call) {
    uint32_t *named = BPF_CLASS(step.code) == BPF_LDX || BPF_CLASS(step.code) == BPF_STX
                          ? &machine->index
                          : &machine->accumulator;
    switch (step.code) {
    case BPF_LD | BPF_ABS:
        return step.k < sizeof *call && step.k % 4 == 0 &&
               memcpy(named, (const char *)call + step.k, 4);
    case BPF_LD | BPF_IMM:
    case BPF_LDX | BPF_IMM:
        *named = step.k;
        return true;
    case BPF_LD | BPF_LEN:
    case BPF_LDX | BPF_LEN:
        *named = sizeof *call;
        return true;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM:
        return step.k < BPF_MEMWORDS && memcpy(named, &machine->memory[step.k], 4);
    case BPF_ST:
    case BPF_STX:
        return step.k < BPF_MEMWORDS && memcpy(&machine->memory[step.k], named, 4);
    case BPF_MISC | BPF_TAX:
        machine->index = machine->accumulator;
        return true;
    case BPF_MISC | BPF_TXA:
        machine->accumulator = machine->index;
        return true;
    default:
        return false;
    }
}

static bool calculate(uint32_t *accumulator, unsigned operation, uint32_t operand) {
    uint32_t left = *accumulator;
    const uint32_t results[] = {[BPF_ADD >> 4] = left + operand,
                                [BPF_SUB >> 4] = left - operand,
                                [BPF_MUL >> 4] = left * operand,
                                [BPF_DIV >> 4] = operand ? left / operand : 0,
                                [BPF_OR >> 4] = left | operand,
                                [BPF_AND >> 4] = left & operand,
                                [BPF_LSH >> 4] = left << operand % 32,
                                [BPF_RSH >> 4] = left >> operand % 32,
                                [BPF_NEG >> 4] = -left,
                                [BPF_XOR >> 4] = left ^ operand};
    if (operation > BPF_XOR || operation == BPF_MOD)
        return false;
    *accumulator = results[operation >> 4];
    return true;
}

static bool jump(uint64_t *next, struct sock_filter step, uint32_t left, uint32_t right) {
    const bool is_taken[] = {[BPF_JEQ >> 4] = left == right,
                             [BPF_JGT >> 4] = left > right,
                             [BPF_JGE >> 4] = left >= right,
                             [BPF_JSET >> 4] = left & right};
    if (BPF_OP(step.code) > BPF_JSET)
        return false;
    *next += BPF_OP(step.code) == BPF_JA        ? step.k
             : is_taken[BPF_OP(step.code) >> 4] ? step.jt
                                                : step.jf;
    return true;
}

bool bpf_run(const struct sock_fprog *filter, const struct seccomp_data *call, uint32_t *verdict) {
    struct machine machine = {0};
    for (uint64_t next = 0; next < filter->len;) {
        struct sock_filter step = filter->filter[next++];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.index : step.k;
        if (step.code == (BPF_RET | BPF_K) || step.code == (BPF_RET | BPF_A)) {
            *verdict = step.code == (BPF_RET | BPF_A) ? machine.accumulator : step.k;
            return true;
        }
        if (step.code == (BPF_ALU | BPF_DIV | BPF_X) && operand == 0) {
            *verdict = 0;
            return true;
        }
        unsigned class = BPF_CLASS(step.code);
        if (step.code > UINT8_MAX ||
            !(class == BPF_ALU   ? calculate(&machine.accumulator, BPF_OP(step.code), operand)
              : class == BPF_JMP ? jump(&next, step, machine.accumulator, operand)
                                 : move(&machine, step, call)))
            return false;
    }
    return false;
}
