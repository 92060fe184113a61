// usage: step-program PROGRAM [ARGUMENT...]
// Runs the first thread of any program one instruction at a time, from its first SIGTRAP to its
// end, and compares the walk with the calls that have been made since. Prints the counts as JSON.
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unwind/fallback/code_memo.h"
#include "unwind/walk.h"

enum { MOST_MODULES = 16, MOST_DEPTH = 256, COPY_BYTES = 64 << 10, LONGEST_CALL_BYTES = 8 };

static pid_t child;
static struct unwind_module modules[MOST_MODULES];
static size_t module_count;

// The true calls, outermost first.
static struct unwind_frame calls[MOST_DEPTH];
static size_t depth;

static size_t read_child(void *unused, void *to, uintptr_t from, size_t bytes) {
    (void)unused;
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    ssize_t got = process_vm_readv(child, &local, 1, &remote, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static int borrow_file(void *context, enum unwind_file which) {
    return which == UNWIND_FILE_IMAGE ? (int)(intptr_t)context : -1;
}

static void add_module(uintptr_t start, const char *path) {
    struct {
        Elf64_Ehdr file;
        Elf64_Phdr segments[16];
    } headers;
    if (read_child(NULL, &headers, start, sizeof headers) != sizeof headers ||
        memcmp(headers.file.e_ident, ELFMAG, SELFMAG) != 0 || headers.file.e_phnum > 16)
        return;
    struct unwind_module *module = &modules[module_count++];
    *module = (struct unwind_module){start, 0, headers.file.e_type == ET_DYN ? start : 0, NULL};
    for (size_t i = 0; i < headers.file.e_phnum; i++)
        if (headers.segments[i].p_type == PT_LOAD)
            module->end = module->bias + headers.segments[i].p_vaddr + headers.segments[i].p_memsz;
    module->tables = unwind_tables_create(
        &(struct unwind_image){.segments = headers.segments,
                               .segment_count = headers.file.e_phnum,
                               .memory = {read_child, NULL},
                               .borrow_file = borrow_file,
                               .context = (void *)(intptr_t)open(path, O_RDONLY)});
    unwind_tables_attach(module->tables, module->bias);
}

static void list_modules(void) {
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    while (maps && module_count < MOST_MODULES && fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strpbrk(line, "/[");
        if (path && strstr(line, "p 00000000 "))
            add_module(strtoul(line, NULL, 16), path);
    }
    if (maps)
        fclose(maps);
}

static const struct unwind_module *find_module(void *unused, uintptr_t address) {
    (void)unused;
    for (size_t i = 0; i < module_count; i++)
        if (address >= modules[i].start && address < modules[i].end)
            return &modules[i];
    return NULL;
}

static bool walk(const struct user_regs_struct *r, struct unwind_frame *frames, size_t *count) {
    static struct code_memo memo;
    static uint8_t copy[COPY_BYTES];
    const uintptr_t registers[ARCH_REGISTER_COUNT] = {
        r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
        r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip};
    struct unwind_space space = {.find_module = find_module,
                                 .memory = {read_child, NULL},
                                 .methods = UNWIND_CFI | UNWIND_FRAME_POINTER | UNWIND_SCAN,
                                 .memo = &memo};
    struct unwind_start start = {
        .registers = registers,
        .known_registers = (UINT32_C(1) << ARCH_REGISTER_COUNT) - 1,
        .segments = {{r->rsp, copy, read_child(NULL, copy, r->rsp, sizeof copy), false}},
        .segment_count = 1};
    return unwind_walk(&space, &start, frames, MOST_DEPTH, count) == LOG_WALK_WHOLE;
}

static void follow_calls(const struct user_regs_struct *before,
                         const struct user_regs_struct *now) {
    uintptr_t top = 0;
    while (depth > 0 && calls[depth - 1].stack_pointer <= now->rsp)
        depth--;
    if (now->rsp == before->rsp - sizeof top && read_child(NULL, &top, now->rsp, sizeof top) &&
        top - before->rip - 1 < LONGEST_CALL_BYTES && depth < MOST_DEPTH)
        calls[depth++] = (struct unwind_frame){.address = top, .stack_pointer = before->rsp};
}

enum verdict { EXACT, RIGHT_GUESS, CUT_SHORT, WRONG_GUESS, WRONG_CERTAIN, VERDICT_COUNT };

static enum verdict judge(const struct user_regs_struct *registers) {
    struct unwind_frame frames[MOST_DEPTH];
    size_t count, i = 1;
    bool is_whole = walk(registers, frames, &count), has_guess = false;
    const struct unwind_frame *culprit = NULL;
    for (; i < count; i++) {
        if (frames[i].trust == LOG_TRUST_SCAN && !has_guess)
            culprit = &frames[i - 1];
        has_guess |= frames[i].trust == LOG_TRUST_SCAN;
        if (i > depth || frames[i].address != calls[depth - i].address)
            break;
    }
    bool is_wrong = i < count || (is_whole && count != depth + 1);
    enum verdict verdict = is_wrong    ? (has_guess ? WRONG_GUESS : WRONG_CERTAIN)
                           : !is_whole ? CUT_SHORT
                           : has_guess ? RIGHT_GUESS
                                       : EXACT;
    if (verdict == WRONG_CERTAIN || (verdict != EXACT && getenv("STEP_VERBOSE"))) {
        culprit = verdict == RIGHT_GUESS ? culprit : &frames[i - 1];
        fprintf(stderr, "verdict %d above %#" PRIxPTR "\n", verdict,
                culprit->address - (culprit->module ? culprit->module->bias : 0));
    }
    return verdict;
}

static bool go_on(enum __ptrace_request request, struct user_regs_struct *registers) {
    int status;
    return ptrace(request, child, 0, 0) == 0 && waitpid(child, &status, 0) == child &&
           WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP &&
           ptrace(PTRACE_GETREGS, child, 0, registers) == 0;
}

int main(int argc, char **argv) {
    if (argc < 2 || (child = fork()) < 0)
        return 2;
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[1], argv + 1);
        _exit(127);
    }
    struct user_regs_struct before, now;
    waitpid(child, NULL, 0);
    if (ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL) != 0 || !go_on(PTRACE_CONT, &now))
        return 1;
    list_modules();
    struct unwind_frame frames[MOST_DEPTH];
    size_t count, verdicts[VERDICT_COUNT] = {0};
    if (!walk(&now, frames, &count))
        return 1;
    while (count > 1)
        calls[depth++] = frames[--count];
    for (before = now; go_on(PTRACE_SINGLESTEP, &now); before = now) {
        follow_calls(&before, &now);
        if (now.rip != before.rip)
            verdicts[judge(&now)]++;
    }
    printf("{\"exact\": %zu, \"right_guess\": %zu, \"cut_short\": %zu, \"wrong_guess\": %zu, "
           "\"wrong_certain\": %zu}\n",
           verdicts[EXACT], verdicts[RIGHT_GUESS], verdicts[CUT_SHORT], verdicts[WRONG_GUESS],
           verdicts[WRONG_CERTAIN]);
    return 0;
}
