#include "stepper.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

enum { MAX_DEPTH = 256, COPY_BYTES = 256 << 10, OTHER_STACK_BYTES = 32 << 10, LONGEST_CALL = 15 };

// Where execution will resume, and with what stack pointer.
struct link {
    uintptr_t address, sp;
    bool is_interrupted;
};

struct child {
    pid_t pid;
    uintptr_t registers[ARCH_REGISTER_COUNT];
    uintptr_t pc, sp, last_main_sp;
    struct link chain[MAX_DEPTH];
    size_t depth, handler_depth;
};

static size_t read_child(const struct child *child, void *to, uintptr_t from, size_t bytes) {
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    ssize_t got = process_vm_readv(child->pid, &local, 1, &remote, 1, 0);
    if (got <= 0)
        err(1, "reading the child");
    return (size_t)got;
}

static uintptr_t top_word(const struct child *child) {
    uintptr_t word;
    read_child(child, &word, child->sp, sizeof word);
    return word;
}

// Returns the signal that the child stopped for.
static int wait_for_stop(struct child *child) {
    int status;
    struct user_regs_struct r;
    if (waitpid(child->pid, &status, 0) < 0 || !WIFSTOPPED(status) ||
        ptrace(PTRACE_GETREGS, child->pid, NULL, &r) != 0)
        errx(1, "the child cannot be traced, or has ended");
    const uintptr_t registers[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                   r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        child->registers[i] = registers[i];
    child->pc = r.rip;
    child->sp = r.rsp;
    if (self_stack_top() - child->sp < COPY_BYTES - ARCH_RED_ZONE_BYTES)
        child->last_main_sp = child->sp;
    return WSTOPSIG(status);
}

static int resume(struct child *child, int signal) {
    ptrace(PTRACE_SINGLESTEP, child->pid, NULL, (void *)(intptr_t)signal);
    int stop = wait_for_stop(child);
    return stop == SIGTRAP ? 0 : stop;
}

static void push_link(struct child *child, struct link link) {
    if (child->depth == MAX_DEPTH)
        errx(1, "the child's calls are too deep");
    child->chain[child->depth++] = link;
    child->handler_depth += link.is_interrupted;
}

static void push_return(struct child *child) {
    push_link(child, (struct link){top_word(child), child->sp + sizeof(uintptr_t), false});
}

// Runs one instruction, or delivers `signal`. Returns a signal that is now waiting.
static int advance(struct child *child, int signal) {
    struct link before = {child->pc, child->sp, true};
    int waiting = resume(child, signal);
    const struct link *last = &child->chain[child->depth - 1];
    if (signal != 0) {
        push_link(child, before);
        push_return(child);
    } else if (child->pc == last->address && child->sp == last->sp) {
        child->handler_depth -= last->is_interrupted;
        child->depth--;
    } else if (child->sp == before.sp - sizeof(uintptr_t) && top_word(child) != child->pc &&
               top_word(child) - before.address - 1 < LONGEST_CALL) {
        push_return(child);
    }
    return waiting;
}

static struct unwind_segment copy_stack(const struct child *child, uintptr_t sp, size_t size,
                                        uint8_t *copy) {
    uintptr_t bottom = sp - ARCH_RED_ZONE_BYTES;
    size = read_child(child, copy, bottom, size + ARCH_RED_ZONE_BYTES);
    return (struct unwind_segment){.address = bottom, .bytes = copy, .size = size};
}

static enum log_walk_end walk_child(const struct child *child, const struct unwind_space *space,
                                    struct unwind_frame *frames, size_t *count) {
    static uint8_t copies[UNWIND_MAX_SEGMENTS][COPY_BYTES];
    struct unwind_start start = {child->registers, (1U << ARCH_REGISTER_COUNT) - 1, {{0}}, 0};
    if (child->sp != child->last_main_sp)
        start.segments[start.segment_count++] =
            copy_stack(child, child->sp, OTHER_STACK_BYTES, copies[0]);
    start.segments[start.segment_count++] =
        copy_stack(child, child->last_main_sp, self_stack_top() - child->last_main_sp, copies[1]);
    return unwind_walk(space, &start, frames, MAX_DEPTH, count);
}

static void describe(const char *role, uintptr_t address) {
    const struct unwind_module *module = self_module(address);
    fprintf(stderr, " %s %#zx+%#zx", role, module ? module->bias : 0,
            address - (module ? module->bias : 0));
}

// `outer_count` frames lie beyond the chain: the callers of the function's caller.
static void compare(const struct child *child, const struct unwind_space *space, size_t outer_count,
                    struct step_report *report) {
    struct unwind_frame frames[MAX_DEPTH];
    size_t count;
    enum log_walk_end end = walk_child(child, space, frames, &count);
    uint8_t trust = LOG_TRUST_REGISTERS;
    size_t *verdict = end == LOG_WALK_WHOLE && count == 1 + child->depth + outer_count
                          ? &report->exact
                          : &report->cut_short;
    size_t i = 1;
    for (; i < count && i <= child->depth; i++) {
        trust = frames[i].trust > trust ? frames[i].trust : trust;
        if (frames[i].address != child->chain[child->depth - i].address)
            break;
    }
    if ((i < count && i <= child->depth) || (end == LOG_WALK_WHOLE && verdict != &report->exact))
        verdict = trust == LOG_TRUST_SCAN ? &report->wrong_guess : &report->wrong_certain;
    if (verdict == &report->wrong_certain) {
        fprintf(stderr, "frame %zu of %zu, trust %d:", i, count, trust);
        describe("at", child->pc);
        describe("reached from", frames[i - 1].address);
        fprintf(stderr, "\n");
    }
    ++*verdict;
    report->by_trust[trust]++;
    report->total++;
}

struct step_report step_through(void (*function)(void), struct step_options options) {
    struct unwind_space space = self_space(options.methods);
    struct child child = {.pid = fork()};
    if (child.pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            function();
        _exit(1);
    }
    wait_for_stop(&child);
    while (child.pc != (uintptr_t)function)
        resume(&child, 0);
    push_return(&child);
    struct unwind_frame frames[MAX_DEPTH];
    size_t first_count;
    struct unwind_space unlimited = space;
    unlimited.methods = ALL_METHODS;
    if (walk_child(&child, &unlimited, frames, &first_count) != LOG_WALK_WHOLE)
        errx(1, "no whole stack at the function's first instruction");

    struct step_report report = {0};
    bool was_interrupted = false;
    for (int signal = 0; child.depth > 0;) {
        compare(&child, &space, first_count - 2, &report);
        if (signal == 0 && child.handler_depth == 0) {
            signal = was_interrupted ? 0 : options.signal;
            was_interrupted = !was_interrupted;
        }
        signal = advance(&child, signal);
    }
    kill(child.pid, SIGKILL);
    waitpid(child.pid, NULL, 0);
    return report;
}
